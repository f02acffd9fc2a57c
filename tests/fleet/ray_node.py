"""`ray start`, without the dashboard's process, which calls outside addresses."""

import sys

from mscred_fleet.cluster import without_dashboard_process
from ray.scripts.scripts import cli

with without_dashboard_process():
    cli(["start", "--block", *sys.argv[1:]])
