"""How much memory this process has needed."""

import resource
import sys


def peak_megabytes() -> float:
    if sys.platform == "linux":  # getrusage would report the parent's peak, which exec keeps
        with open("/proc/self/status", encoding="ascii") as status:  # noqa: PTH123
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
