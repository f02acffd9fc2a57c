"""Hosts a Ray cluster on loopback. Each line of input adds a node of one CPU, the first the head.

`ray start` would leave loopback for a second node, and its head calls outside addresses.
"""

import json
import os
import sys

from mscred_fleet.cluster import OBJECT_STORE_BYTES, without_extra_processes
from ray.cluster_utils import Cluster

cluster = Cluster()
for line in sys.stdin:
    variables = json.loads(line)
    os.environ.update(variables)
    with without_extra_processes():
        node = cluster.add_node(
            num_cpus=1,
            num_gpus=1 if variables["CUDA_VISIBLE_DEVICES"] else 0,
            object_store_memory=OBJECT_STORE_BYTES,
            include_dashboard=False,
        )
    print(cluster.address, node.all_processes["raylet"][0].process.pid, flush=True)
