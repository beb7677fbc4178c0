"""A labelling session as its page would use it, without a browser."""

import re
import subprocess
import sys
from contextlib import closing, contextmanager

from customers import leavers, make_customers

from tabsense.label.server import SESSION_HEADER, make_app
from tabsense.label.session import Session
from tabsense.label.sheet import Sheet
from tabsense.table.read import read_file


def write_leavers(path, n_rows=200):
    """An unlabelled file, and each row's true class."""
    X, truth = leavers(n_rows)
    X.to_csv(path, index=False)
    return truth


def write_spenders(path, n_rows=200):
    """An unlabelled file, and each row's true amount."""
    X, odds = make_customers(n_rows)
    X.to_csv(path, index=False)
    return (500 + 60 * odds).round(1)


def open_session(path, target="left", **options):
    return Session(Sheet(read_file(path), target), path, path.parent / "work", **options)


class Tab:
    def __init__(self, session):
        self.session, self.client = session, make_app(session).test_client()
        self.own = {"base_url": "http://127.0.0.1:8000", "headers": {SESSION_HEADER: session.id}}

    def get(self, name, **query):
        return self.client.get(f"/api/{name}", query_string=query, **self.own).json

    def post(self, name, status=200, **body):
        response = self.client.post(f"/api/{name}", json=body, **self.own)
        assert response.status_code == status, response.json
        return response.json

    def add_classes(self, *names):
        for name in names:
            self.post("setup", addClass=name)

    def label_next(self, truth, n_rows):
        """Answer the rows that the page offers, and give their positions."""
        positions = []
        for _ in range(n_rows):
            positions.append(self.get("row")["row"]["position"])
            self.post("label", row=positions[-1], label=str(truth[positions[-1]]))
        return positions

    def settled(self):
        """The state, once the background work is done."""
        self.session.learner.wait()
        self.session.finisher.wait()
        return self.get("state")["state"]


@contextmanager
def tab_on(path, target="left", **options):
    with closing(open_session(path, target, **options)) as session:
        yield Tab(session)
        session.learner.wait()


@contextmanager
def serving(*arguments):
    """The real command, and the address that it prints."""
    command = [sys.executable, "-m", "tabsense", "label", *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"http://\S+", line) for line in process.stdout)
            yield process, next(filter(None, found))[0]
        finally:
            process.kill()
