import logging


def log_to_stderr() -> None:
    """Our own news, and libraries' warnings."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("server").setLevel(logging.INFO)
