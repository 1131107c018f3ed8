"""Runs the Ray driver on a cluster of two nodes on loopback, and kills one of them while it works on a part.

Reads {driver, tokenloom, jobs: [{work, args}]} on standard input and writes each job's output.
"""
import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import time

# Where the system allows it, the cluster gets a network of its own, which has loopback and nothing else.
if "--isolated" in sys.argv:
    SIOCSIFFLAGS, IFF_UP = 0x8914, 1
    fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sh22x", b"lo", IFF_UP))
elif subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode == 0:
    os.execvp("unshare", ["unshare", "--net", sys.executable, __file__, "--isolated"])

os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_health_check_initial_delay_ms="0",
                  RAY_health_check_period_ms="1000", RAY_health_check_failure_threshold="3")

from ray.cluster_utils import Cluster

NODE = {"num_cpus": 1, "object_store_memory": 100_000_000, "node_ip_address": "127.0.0.1"}


def descendants(pid):
    try:
        tasks = os.listdir(f"/proc/{pid}/task")
        children = [int(child) for task in tasks for child in open(f"/proc/{pid}/task/{task}/children").read().split()]
    except OSError:
        return []
    return [process for child in children for process in (child, *descendants(child))]


def is_job(pid):
    try:
        return "child.js" in open(f"/proc/{pid}/cmdline").read()
    except OSError:
        return False


def kill_in_mid_run(cluster, node, driver):
    raylet = node.all_processes["raylet"][0].process.pid
    while driver.poll() is None:
        processes = descendants(raylet)
        if any(map(is_job, processes)):
            for pid in (raylet, *processes):
                try:
                    os.kill(pid, signal.SIGKILL)
                except ProcessLookupError:
                    pass
            cluster.remove_node(node, allow_graceful=False)
            return True
        time.sleep(0.02)
    return False


request = json.load(sys.stdin)
results = []
cluster = Cluster(initialize_head=True, head_node_args={**NODE, "include_dashboard": False})
try:
    for job in request["jobs"]:
        node = cluster.add_node(**NODE)
        flags = ["--address", cluster.address, "--parts", "6", "--work", job["work"], "--tokenloom", request["tokenloom"]]
        driver = subprocess.Popen([sys.executable, request["driver"], *flags, "--", *job["args"]], stdout=subprocess.PIPE, text=True)
        killed = kill_in_mid_run(cluster, node, driver)
        results.append({"stdout": driver.communicate()[0], "code": driver.returncode, "killed": killed})
finally:
    cluster.shutdown()
json.dump(results, sys.stdout)
