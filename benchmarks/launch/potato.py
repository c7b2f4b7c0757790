"""The same cycle on Potato, run as a separate program on loopback. None of its code is here."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pool
from client import Browser

from services import free_port, wait_for

INSTANCE = re.compile(r'<input[^>]*id="instance_id"[^>]*value="([^"]*)"')
CONFIG = {
    "annotation_task_name": "Launch",
    "host": "127.0.0.1",
    "task_dir": ".",
    "output_annotation_dir": "answers",
    "data_files": ["items.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "text"},
    "require_password": False,
    "user_config": {"allow_all_users": True, "users": []},
    "max_annotations_per_user": pool.TASKS,
    "max_annotations_per_item": 1,
    "annotation_schemes": [
        {"annotation_type": "text", "name": "answer", "description": "Best answer"},
        {
            "annotation_type": "slider",
            "name": "chance",
            "description": "Chance",
            "min_value": 0,
            "max_value": 100,
            "starting_value": 50,
        },
    ],
}


@contextmanager
def serving_potato(program: Path, items: int) -> Iterator[int]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        rows = ({"id": str(n), "text": p.text} for n, p in enumerate(pool.paragraphs(items)))
        Path(folder, "items.jsonl").write_text("\n".join(map(json.dumps, rows)))
        Path(folder, "config.yaml").write_text(json.dumps(CONFIG))
        command = [program, "start", "config.yaml", "--host", "127.0.0.1", "--port", str(port)]
        with (
            Path(folder, "log").open("w") as log,
            subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
        ):

            def ready() -> bool:
                assert process.poll() is None, Path(folder, "log").read_text()[-2000:]
                try:
                    return httpx2.get(f"http://127.0.0.1:{port}/", trust_env=False).is_success
                except httpx2.TransportError:
                    return False

            try:
                wait_for(ready, 300)
                yield port
            finally:
                process.kill()


class PotatoReader:
    def __init__(self, port: int) -> None:
        self.browser, self.page = Browser(port), ""

    @property
    def has_task(self) -> bool:
        return bool((found := INSTANCE.search(self.page)) and found[1])

    async def enter(self, name: str) -> None:
        self.page = await self.browser.open("/auth", f"email={name}&pass=")
        if not self.has_task:
            raise RuntimeError("Potato gave a reader no task")

    async def cycle(self) -> float:
        began, item = time.perf_counter(), INSTANCE.findall(self.page)[0]
        answers = {"answer:text_box": "Lisbon", "chance:slider": "70"}
        for path, body in (
            ("/updateinstance", {"annotations": answers, "span_annotations": []}),
            ("/annotate", {"action": "next_instance"}),
        ):
            sent = json.dumps(body | {"instance_id": item})
            reply = await self.browser.open(path, sent, "application/json")
        self.page = reply
        if item in INSTANCE.findall(self.page):
            raise RuntimeError("Potato did not move on")
        return time.perf_counter() - began
