"""What a container's mounts would do, for each Python process that has this folder on its path."""

import errno
import os
import sys

ROOT = os.path.realpath(os.environ["CONTAINER_ROOT"])
WRITABLE = [f"{ROOT}{mount}/" for mount in os.environ["CONTAINER_WRITABLE"].split()] + ["/dev/"]
WRITES = {"os.mkdir": 0, "os.rename": 1, "os.link": 1, "os.symlink": 1, "sqlite3.connect": 0}


def refuse_writes(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT):
        target = arguments[0]
    elif event in WRITES:
        target = arguments[WRITES[event]]
    else:
        return
    if isinstance(target, int):
        return
    path = os.path.realpath(os.fsdecode(target))
    if not f"{path}/".startswith(tuple(WRITABLE)) and not os.path.isdir(path):
        # Said as well as raised, since the caller may swallow the error.
        print(f"read-only file system: {path}", file=sys.stderr, flush=True)
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)


sys.addaudithook(refuse_writes)

if "KUBERNETES_SERVICE_HOST" in os.environ:
    from kubernetes.config import incluster_config

    incluster_config.SERVICE_TOKEN_FILENAME = ROOT + incluster_config.SERVICE_TOKEN_FILENAME
    incluster_config.SERVICE_CERT_FILENAME = ROOT + incluster_config.SERVICE_CERT_FILENAME
