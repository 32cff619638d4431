"""CPU time and peak memory of reading each input at its usual size, and at ten times that."""

import argparse
import pathlib
import resource
import subprocess
import tempfile

from input_samples import SAMPLES, Sample, model_config

REPEATS = 3
# Below these, what a file adds is lost in the noise of starting the program.
LEAST_SECONDS = 0.002
LEAST_MB = 0.5


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost(binary: pathlib.Path, sample: Sample, count: int) -> tuple[float, float, float]:
    """The file's megabytes, and the least CPU seconds and megabytes of memory that it took."""
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        (folder / "config.json").write_text("".join(model_config(0)))
        with (folder / sample.file).open("w") as file:
            file.writelines(line + "\n" for line in sample.lines(count))
        # A child of this process would start with its peak memory, so GNU time starts it.
        command = ["time", "-f", "%M", "-o", "peak", str(binary), *sample.command, sample.file]
        seconds, peaks = [], []
        for _ in range(REPEATS):
            before = children_seconds()
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            seconds.append(children_seconds() - before)
            if done.returncode != 0 or sample.kind not in done.stdout:
                raise SystemExit(f"{sample.file}: {done.stderr}{done.stdout[:500]}")
            peaks.append(int((folder / "peak").read_text()) * 1024 / 1e6)
        return (folder / sample.file).stat().st_size / 1e6, min(seconds), min(peaks)


def growth(floor: float, usual: float, tenfold: float, least: float) -> str:
    return f"{(tenfold - floor) / (usual - floor):.1f}" if usual - floor >= least else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=pathlib.Path)
    parser.add_argument("inputs", nargs="*", help=f"of: {', '.join(SAMPLES)}")
    args = parser.parse_args()
    if unknown := set(args.inputs) - set(SAMPLES):
        parser.error(f"there is no input {', '.join(unknown)}")
    print("| Input | Usual size | Tenfold file | CPU seconds | Growth | Memory, MB | Growth |")
    print("|---|---|---|---|---|---|---|")
    for name in args.inputs or SAMPLES:
        sample = SAMPLES[name]
        counts = (2, sample.usual, 10 * sample.usual)
        sizes, seconds, peaks = zip(
            *(cost(args.binary.resolve(), sample, count) for count in counts), strict=True
        )
        cells = [
            f"`{name}`",
            f"{sample.usual:,} {sample.unit}",
            f"{sizes[2]:.3g} MB",
            f"{seconds[1]:.2f}, {seconds[2]:.2f}",
            growth(seconds[0], seconds[1], seconds[2], LEAST_SECONDS),
            f"{peaks[1]:.0f}, {peaks[2]:.0f}",
            growth(peaks[0], peaks[1], peaks[2], LEAST_MB),
        ]
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
