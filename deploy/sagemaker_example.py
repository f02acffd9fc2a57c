"""Trains on SageMaker, then scores with a batch transform and with an endpoint. AWS bills for it.

    python deploy/sagemaker_example.py IMAGE ROLE_ARN s3://BUCKET/pump today.csv

The normal history lies under the prefix's train/, and the files for the batch under its batch/.
"""

import argparse
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import boto3

INSTANCE = "ml.c5.xlarge"


@dataclass
class Job:
    sagemaker: Any
    name: str
    image: str
    role: str
    prefix: str

    def source(self, folder: str) -> dict[str, dict[str, str]]:
        return {"S3DataSource": {"S3DataType": "S3Prefix", "S3Uri": f"{self.prefix}/{folder}/"}}

    def wait_for(self, state: str, **which: str) -> None:
        waiter = self.sagemaker.get_waiter(state)
        waiter.wait(**which, WaiterConfig={"Delay": 15, "MaxAttempts": 480})

    def train(self) -> None:
        self.sagemaker.create_training_job(
            TrainingJobName=self.name,
            RoleArn=self.role,
            AlgorithmSpecification={"TrainingImage": self.image, "TrainingInputMode": "File"},
            HyperParameters={"false_alarms": "1/week", "seed": "0"},
            InputDataConfig=[{"ChannelName": "train", "DataSource": self.source("train")}],
            OutputDataConfig={"S3OutputPath": f"{self.prefix}/models"},
            CheckpointConfig={"S3Uri": f"{self.prefix}/checkpoints"},
            ResourceConfig={"InstanceType": INSTANCE, "InstanceCount": 1, "VolumeSizeInGB": 10},
            StoppingCondition={"MaxRuntimeInSeconds": 3600},
        )
        self.wait_for("training_job_completed_or_stopped", TrainingJobName=self.name)
        job = self.sagemaker.describe_training_job(TrainingJobName=self.name)
        if job["TrainingJobStatus"] != "Completed":
            raise SystemExit("The job was stopped. Run this again to go on from its checkpoint.")
        archive = job["ModelArtifacts"]["S3ModelArtifacts"]
        self.sagemaker.create_model(
            ModelName=self.name,
            ExecutionRoleArn=self.role,
            PrimaryContainer={"Image": self.image, "ModelDataUrl": archive},
        )

    def transform(self) -> None:
        self.sagemaker.create_transform_job(
            TransformJobName=self.name,
            ModelName=self.name,
            MaxPayloadInMB=6,
            # A row's score depends on the rows before it, so a file must not be split.
            TransformInput={
                "DataSource": self.source("batch"),
                "ContentType": "text/csv",
                "SplitType": "None",
            },
            TransformOutput={"S3OutputPath": f"{self.prefix}/scores", "Accept": "text/csv"},
            TransformResources={"InstanceType": INSTANCE, "InstanceCount": 1},
        )
        self.wait_for("transform_job_completed_or_stopped", TransformJobName=self.name)

    @contextmanager
    def endpoint(self) -> Iterator[str]:
        """It is billed while it exists, so it is deleted afterwards."""
        variant = {"VariantName": "all", "ModelName": self.name}
        size = {"InstanceType": INSTANCE, "InitialInstanceCount": 1}
        with ExitStack() as undo:
            self.sagemaker.create_endpoint_config(
                EndpointConfigName=self.name, ProductionVariants=[variant | size]
            )
            undo.callback(self.sagemaker.delete_endpoint_config, EndpointConfigName=self.name)
            self.sagemaker.create_endpoint(EndpointName=self.name, EndpointConfigName=self.name)
            undo.callback(self.sagemaker.delete_endpoint, EndpointName=self.name)
            self.wait_for("endpoint_in_service", EndpointName=self.name)
            yield self.name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("image", "role", "prefix", "rows"):
        parser.add_argument(name)
    given = parser.parse_args()
    rows = Path(given.rows).read_bytes()
    name = time.strftime("mscred-%Y%m%d-%H%M%S")
    job = Job(boto3.client("sagemaker"), name, given.image, given.role, given.prefix.rstrip("/"))
    job.train()
    job.transform()
    with job.endpoint() as endpoint:
        reply = boto3.client("sagemaker-runtime").invoke_endpoint(
            EndpointName=endpoint, ContentType="text/csv", Accept="text/csv", Body=rows
        )
        print(reply["Body"].read().decode(), end="")


if __name__ == "__main__":
    main()
