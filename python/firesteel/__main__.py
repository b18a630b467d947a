"""The `firesteel` command."""

import signal
import sys

from firesteel import _native


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["run"] and arguments[1:] and arguments[1] not in ("-h", "--help"):
        from firesteel import run

        run.main(arguments[1:])
        return
    # Python would hold Ctrl-C back until the native command returned.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _native.use_python(sys.executable, sys.path)
    sys.exit(_native.main(["firesteel", *arguments]))


if __name__ == "__main__":
    main()
