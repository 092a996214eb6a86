"""Installs conda-forge's Python for Windows, to run under Wine: python -m scripts.windows_python VERSION FOLDER"""

import asyncio
import sys

import rattler


async def install(version: str, folder: str) -> None:
    packages = await rattler.solve(["conda-forge"], [f"python={version}"], platforms=["win-64", "noarch"])
    await rattler.install(packages, folder, platform=rattler.Platform("win-64"), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
