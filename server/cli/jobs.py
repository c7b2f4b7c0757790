import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from server.jobs.service import Action

app = typer.Typer()
job_app = typer.Typer(name="job", help="Cancel or resume background jobs.", no_args_is_help=True)

JobId = Annotated[
    int, typer.Argument(metavar="JOB", min=1, max=2**31 - 1, help="From 'hedgerow study status'.")
]


@app.command()
def worker(
    name: Annotated[
        str, typer.Option(help="Keep it across restarts, and give each worker its own.")
    ] = "worker",
    gpu: Annotated[
        bool, typer.Option("--gpu", help="Stop with an error unless an NVIDIA GPU can be used.")
    ] = False,
) -> None:
    """Run background jobs: writing, simulated reading, large reports, Prolific and pay."""
    from server.assembly import CHORES, open_database
    from server.core.logs import log_to_stderr
    from server.jobs.worker import run_worker
    from server.operations.doctor import require_gpu

    if gpu:
        require_gpu()
    database = open_database()
    log_to_stderr(database.settings.log_format)
    run_worker(database, name, CHORES)


@job_app.command()
def cancel(job_id: JobId) -> None:
    """Stop a job, keeping what it has done."""
    _change(job_id, "cancel")


@job_app.command()
def resume(job_id: JobId) -> None:
    """Carry on with a job that was cancelled or failed."""
    _change(job_id, "resume")


def _change(job_id: int, action: "Action") -> None:
    from server.assembly import open_database
    from server.jobs.service import change_job, lock_job
    from server.staff.audit import COMMAND_LINE, record

    with open_database().write() as session:
        job = lock_job(session, job_id)
        change_job(session, job, action)
        record(session, COMMAND_LINE, f"Job {job.id} is now {job.state}", job.study_id)
    print(f"Job {job.id} is {job.state}, with {job.done} of {job.total} done.", file=sys.stderr)
