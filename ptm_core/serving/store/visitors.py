"""Each visitor's notes and items. Every call names a token, and reaches that visitor's alone."""

import hashlib
import json
import logging
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from ptm_core.errors import LabError
from ptm_core.messages import Message
from ptm_core.serving.store.database import MB, Database, StoreError
from ptm_core.settings import Setting
from ptm_core.text.characters import well_formed

FILE_NAME = "store.sqlite3"
KEEP_DAYS = 180
STORE_MB = 2048
ITEMS_SHARE = 0.9
"""Runs and files may fill so much of the store. The rest is for text and answers."""
MOST_NOTES = 5000
MOST_NOTED = 1_000_000
"""Characters in all of one visitor's notes."""
RACE_RESULTS = "race/results"
"""The key of the one note that is written with no page open."""
DAY = 24 * 3600


def hashed(token: str) -> str:
    """Tokens are random and long, so a plain hash cannot be turned back into one."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def check_notes(count: int, characters: float) -> None:
    if count > MOST_NOTES or characters > MOST_NOTED:
        raise LabError("store.too_many_notes", count=MOST_NOTES, size=MOST_NOTED)


@dataclass(frozen=True)
class Item:
    """A run, a fine-tuning or an upload, as bytes."""

    id: str
    kind: str
    label: str
    tags: dict[str, Any]
    status: str
    data: bytes = field(repr=False)


class Store:
    def __init__(self, db: Database, days: float = KEEP_DAYS, fault: Message | None = None) -> None:
        self.db, self.days, self._fault = db, days, fault
        self._swept = 0.0

    @property
    def lasting(self) -> bool:
        """Does it outlive the server?"""
        return self.db.file is not None

    @property
    def fault(self) -> Message | None:
        """Why nothing is being written to disk, unless the host chose that."""
        return Message("store.damaged") if self.db.damaged else self._fault

    @contextmanager
    def writing(self, token: str) -> Iterator[str]:
        """A transaction for one visitor, who then counts as seen. Gives their id."""
        visitor = hashed(token)
        with self.db.transaction():
            self.db.rows(
                "INSERT INTO visitors VALUES (?, ?) ON CONFLICT DO UPDATE SET seen = excluded.seen",
                *(visitor, time.time()),
            )
            yield visitor

    def arrive(self, token: str) -> None:
        """Note that a visitor is back. Once an hour, also delete those who stayed away too long."""
        now = time.time()
        self.db.rows("UPDATE visitors SET seen = ? WHERE id = ?", now, hashed(token))
        if now - self._swept > 3600:
            self._swept = now
            self.db.rows("DELETE FROM visitors WHERE seen < ?", now - self.days * DAY)

    def forget(self, token: str) -> None:
        self.db.rows("DELETE FROM visitors WHERE id = ?", hashed(token))
        self.db.erase_log()

    def notes(self, token: str) -> dict[str, str]:
        rows = self.db.rows("SELECT key, value FROM notes WHERE visitor = ?", hashed(token))
        return {row["key"]: row["value"] for row in rows}

    def note(self, token: str, changes: Mapping[str, str | None]) -> None:
        """All the changes or none. None deletes a note."""
        with self.writing(token) as visitor:
            for key, value in changes.items():
                self.db.rows("DELETE FROM notes WHERE visitor = ? AND key = ?", visitor, key)
                if value is not None:
                    row = (visitor, key, well_formed(value))
                    self.db.rows("INSERT INTO notes VALUES (?, ?, ?)", *row)
            ((count, size),) = self.db.rows(
                "SELECT count(*), total(length(value)) FROM notes WHERE visitor = ?", visitor
            )
            check_notes(count, size)

    def statuses(self, token: str) -> dict[str, tuple[str, str]]:
        """Each item's kind and status, by id, oldest first."""
        sql = "SELECT id, kind, status FROM items WHERE visitor = ? ORDER BY rowid"
        return {id: (kind, status) for id, kind, status in self.db.rows(sql, hashed(token))}

    def item(self, token: str, id: str) -> Item | None:
        sql = "SELECT kind, label, tags, status, data FROM items WHERE visitor = ? AND id = ?"
        for kind, label, tags, status, data in self.db.rows(sql, hashed(token), id):
            return Item(id, kind, label, json.loads(tags), status, data)
        return None

    def put(self, token: str, item: Item) -> None:
        """Add or replace. If there is no room, the earlier version stays."""
        with self.writing(token) as visitor:
            before = self.db.size
            self.db.rows(
                "INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                " SET tags = excluded.tags, status = excluded.status, data = excluded.data",
                *(visitor, item.id, item.kind, item.label, json.dumps(item.tags)),
                *(item.status, item.data),
            )
            if self.db.size > max(before, ITEMS_SHARE * self.db.megabytes * MB):
                raise StoreError("store.full", limit=self.db.megabytes)

    def delete(self, token: str, id: str) -> None:
        self.db.rows("DELETE FROM items WHERE visitor = ? AND id = ?", hashed(token), id)


def store_file() -> Path:
    given = os.environ.get("PTM_LAB_DATA")
    return (Path(given).expanduser() if given else user_data_path("ptm-lab", False)) / FILE_NAME


def open_store() -> Store:
    """The one that the environment names. If it cannot be used, one in memory that says why."""

    def setting(name: str, default: int, low: int) -> int:
        return int(Setting(default, low, 10**6).read(name, os.environ.get(name) or default))

    days = setting("PTM_LAB_KEEP_DAYS", KEEP_DAYS, 0)
    megabytes = setting("PTM_LAB_STORE_MB", STORE_MB, 1)
    fault = None
    if days:
        try:
            return Store(Database(store_file(), megabytes), days)
        except StoreError as error:
            logging.getLogger("ptm_lab").warning("%s: %s", store_file(), error)
            fault = error.message
    return Store(Database(None, min(megabytes, 256)), days or KEEP_DAYS, fault)
