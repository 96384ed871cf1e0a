"""A real Home Assistant, driven through standard input and output. It runs under Home Assistant's own Python.

usage: driver.py CONFIG_DIR BROKER_PORT HTTP_PORT. Each line in is one JSON request, and each line out its answer.
"""

import asyncio
import json
import sys
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.setup import async_setup_component


async def start(folder, broker_port, http_port, told):
    hass = core.HomeAssistant(folder)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    for phone in ("first", "second"):
        hass.services.async_register(
            "notify", phone, core.callback(lambda call: told.append({"to": call.service, **call.data}))
        )
    config = {"http": {"server_host": ["127.0.0.1"], "server_port": http_port}}
    if (automation := Path(folder, "automation.json")).exists():
        config["automation"] = [json.loads(automation.read_text())]
    for component in ("homeassistant", "http", "mqtt"):
        assert await async_setup_component(hass, component, config)
    if not hass.config_entries.async_entries("mqtt"):
        newer = {"subentries_data": []} if hasattr(config_entries, "ConfigSubentry") else {}
        entry = config_entries.ConfigEntry(
            domain="mqtt", title="broker", data={"broker": "127.0.0.1", "port": broker_port}, options={}, source="user",
            version=1, minor_version=2, unique_id=None, discovery_keys={}, **newer,
        )  # fmt: skip
        await hass.config_entries.async_add(entry)
    if "automation" in config:
        assert await async_setup_component(hass, "automation", config)
    await hass.async_start()
    return hass


async def main(folder, broker_port, http_port):
    told = []
    hass = await start(folder, int(broker_port), int(http_port), told)
    while line := await asyncio.to_thread(sys.stdin.readline):
        request = json.loads(line)
        if "service" in request:
            await hass.services.async_call(*request["service"].split("."), request["data"], blocking=True)
        if "event" in request:
            hass.bus.async_fire(request["event"], request["data"])
        states = {state.entity_id: {"state": state.state, **state.attributes} for state in hass.states.async_all()}
        print(json.dumps({"states": states, "told": told}, default=str), flush=True)
    await hass.async_stop()


asyncio.run(main(*sys.argv[1:]))
