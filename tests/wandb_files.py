"""Reads an offline W&B run. The format is W&B's own, so constraints.txt pins its version."""

import json
import struct

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, HEADER, WHOLE, LAST = 32_768, 7, 1, 4


def records(folder):
    data, position, pending = next(folder.glob("run-*.wandb")).read_bytes(), HEADER, b""
    while position + HEADER <= len(data):
        if (left := BLOCK - position % BLOCK) < HEADER:
            position += left
            continue
        _, length, kind = struct.unpack_from("<IHB", data, position)
        position += HEADER + length
        pending += data[position - length : position]
        if kind in (WHOLE, LAST):
            yield Record.FromString(pending)
            pending = b""


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def read_offline_run(folder):
    run = {"history": []}
    for record in records(folder):
        if record.HasField("run"):
            run["name"], run["group"] = record.run.display_name, record.run.run_group
            run["tags"], run["config"] = list(record.run.tags), values(record.run.config.update)
        elif record.HasField("history"):
            run["history"].append(values(record.history.item))
        elif record.HasField("exit"):
            run["exit_code"] = record.exit.exit_code
    for table in folder.rglob("confusion_matrix*.table.json"):
        run["confusion"] = json.loads(table.read_text())["data"]
    return run
