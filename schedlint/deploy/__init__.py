"""Deployment files to workloads, and workloads to the processes that they run. Nothing is ever run."""
