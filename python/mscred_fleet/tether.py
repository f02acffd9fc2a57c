"""`tether.py PARENT COMMAND...` becomes the command, which Linux kills when PARENT ends.

A script, as a process with threads cannot safely run Python between fork and exec.
"""

import ctypes
import os
import signal
import sys

PR_SET_PDEATHSIG = 1

if __name__ == "__main__":
    parent, *command = sys.argv[1:]
    # On SIGTERM, training would go on to write a checkpoint, while another worker starts afresh.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != int(parent):
        sys.exit(1)
    try:
        os.execv(command[0], command)
    except OSError as fault:
        sys.exit(f"error: cannot run {command[0]}: {fault.strerror}.")
