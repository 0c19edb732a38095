"""The copy of the user's config files and modules in a run's folder, for a co-author's check."""

import re
from pathlib import Path

from omegaconf import OmegaConf

from elmbench.cli.compose import Job
from elmbench.files import write_atomically
from elmbench.settings.presets import files_used
from elmbench.study.fingerprint import own_modules
from elmbench.study.portable import BARE_FOLDER, QUOTED_FOLDER, portable_path, portable_value


def copy_config(job: Job, copy: Path) -> None:
    """Copies the files that the run used, without data and absolute paths, in place of an earlier run's."""
    used = files_used(job.overrides, job.catalogue, job.config)
    sources = {copy / name: path for name, path in used.items()}
    for path, module in own_modules(job.config.model.values()).items():
        packages = (folder for folder in path.parents if folder.name == module and path.stem != module)
        sources[copy / path.relative_to(next(packages, path).parent)] = path
    if any(path.resolve().is_relative_to(copy.resolve()) for path in sources.values()):
        return  # the run was started from this very copy
    for earlier in {*copy.rglob("*.yaml"), *copy.rglob("*.py")} - sources.keys():
        earlier.unlink()
    for target, path in sources.items():
        write_atomically(target, _portable_content(path))


def _portable_content(path: Path) -> bytes:
    if path.suffix not in (".yaml", ".py"):
        return path.read_bytes()
    text = path.read_bytes().decode(errors="surrogateescape")
    text = _portable_yaml(text) if path.suffix == ".yaml" else _portable_python(text)
    return text.encode(errors="surrogateescape")


def _portable_yaml(text: str) -> str:
    """A file that may hold an absolute path is written anew from its values, and so loses its comments."""
    if not re.search(r"""(?<![^\s=(\[,'"])(?:[A-Za-z]:[\\/]|/|\\\\)\S""", text):
        return text
    content = OmegaConf.to_container(OmegaConf.create(text))
    assert isinstance(content, dict)
    # In `defaults`, a slash leads to Hydra's root and not to the disk's.
    values = {key: value if key == "defaults" else portable_value(value) for key, value in content.items()}
    return "".join(re.findall(r"(?m)^#\s*@package.*\n", text)) + OmegaConf.to_yaml(values)


def _portable_python(text: str) -> str:
    """A path counts only if its first folder exists, since a pattern or a division can look like one."""

    def shortened(match: re.Match[str]) -> str:
        folder = Path(match[0])
        if not (folder.name and Path(*folder.parts[:2]).is_dir()):
            return match[0]
        return Path(portable_path(str(folder / "_"))).as_posix().removesuffix("_")

    return BARE_FOLDER.sub(shortened, QUOTED_FOLDER.sub(shortened, text))
