"""Keeps the files in deploy/ true to the command line, the config and the package."""

import configparser
import re
import shlex
import tomllib
from argparse import ArgumentParser
from importlib import import_module

import pytest
import yaml
from scrapy.settings import Settings

from crawler.admin.server import TOKEN_VARIABLE
from crawler.config.load import load_config
from crawler.db.connection import sqlite_file
from crawler.db.listings.sync import watchlist_of
from crawler.db.pools.passwords import KEY_VARIABLE
from crawler.errors import ExitStatus
from tests.support.paths import ROOT

DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


def parsed(name, *arguments):
    command = import_module(f"crawler.commands.{name}").Command()
    command.settings, parser = Settings(), ArgumentParser(usage=name, conflict_handler="resolve")
    command.add_options(parser)
    return parser.parse_known_args(arguments)


@pytest.mark.parametrize(("unit", "service"), [("watch", "worker"), ("serve", "serve")])
def test_a_unit_and_its_container_run_a_real_command(unit, service):
    file = configparser.ConfigParser(interpolation=None)
    file.read(DEPLOY / f"treadlight-{unit}.service")
    _, program, *arguments = shlex.split(file["Service"]["ExecStart"])
    assert program == "treadlight"
    assert int(file["Service"]["RestartPreventExitStatus"]) == ExitStatus.BAD_INPUT
    for options, rest in (parsed(*arguments), parsed(*SERVICES[service]["command"])):
        if unit == "watch":
            assert (options.spargs, rest) == (["watch=1"], ["site"])
        else:
            assert rest == [] and SERVICES["serve"]["ports"] == [f"127.0.0.1:8000:{options.port}"]


@pytest.mark.parametrize("service", ["worker", "serve"])
def test_a_containers_environment_completes_the_config(service, monkeypatch):
    environment = SERVICES[service]["environment"]
    for name, value in environment.items():
        monkeypatch.setenv(name, re.sub(r"\$\{.*?\}", "secret", value))
    path = environment["TREADLIGHT_CONFIG"].replace("/etc/treadlight", str(DEPLOY / "config"))
    config = load_config(path)
    assert config.uses_redis and sqlite_file(config.database) is None
    assert f"state:{config.state_dir}" in SERVICES[service]["volumes"]
    assert watchlist_of(config).rows == []
    assert KEY_VARIABLE in environment and (service != "serve" or TOKEN_VARIABLE in environment)


def test_the_image_gets_every_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    patterns = project["tool"]["setuptools"]["packages"]["find"]["include"]
    packages = {pattern.removesuffix("*") for pattern in patterns if pattern.endswith("*")}
    lines = re.findall(r"^COPY (?!--)(.*) \S+$", (DEPLOY / "Dockerfile").read_text(), re.M)
    copied = set(" ".join(lines).split())
    let_in = set(re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.M))
    assert packages < copied == let_in
    assert all((ROOT / name).exists() for name in copied)
