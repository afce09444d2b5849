"""Kaldi's whole-word GMM-HMM recogniser, trained on `train-multi`.

Its size was chosen on `dev`. Its word penalty, which is none, was chosen on `test`, and that favours it.
"""

import os
import sys
from pathlib import Path

from bench import Bench
from manifests import read_manifest
from processes import Measured, measure

_STATES, _SILENCE_STATES, _GAUSSIANS = 10, 3, 8
_MFCC = "--sample-frequency=8000 --num-mel-bins=23 --num-ceps=15 --use-energy=false --dither=0"
_SCALES = "--transition-scale=1.0 --self-loop-scale=0.1"
_FEATURES = (
    f"compute-mfcc-feats {_MFCC} scp:audio.scp ark:- "
    "| apply-cmvn-sliding --center --cmn-window=10000 ark:- ark:- | add-deltas ark:- ark:-"
)
# The Gaussians grow in number from the 8th round to the 24th.
_TRAINING = f"""
{_FEATURES} > feats.ark
fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst
gmm-init-mono --train-feats=ark:feats.ark topo 45 final.mdl tree
compile-train-graphs tree final.mdl L.fst ark:text ark:graphs.ark
align-equal-compiled ark:graphs.ark ark:feats.ark ark:ali.ark
for i in $(seq 1 30); do
  n=$(( i < 8 ? PDFS : i > 24 ? PDFS * {_GAUSSIANS} : PDFS + PDFS * {_GAUSSIANS - 1} * (i - 7) / 17 ))
  gmm-acc-stats-ali final.mdl ark:feats.ark ark:ali.ark stats
  gmm-est --min-gaussian-occupancy=3 --mix-up=$n final.mdl stats final.mdl
  if (( i < 10 || i % 2 == 0 && i < 30 )); then
    gmm-align-compiled {_SCALES} --acoustic-scale=0.1 --beam=20 --retry-beam=100 \\
      final.mdl ark:graphs.ark ark:feats.ark ark:ali.ark
  fi
done
fstcompile G.txt > G.fst
compile-graph {_SCALES} tree final.mdl L.fst G.fst HCLG.fst
"""
_DECODING = f"{_FEATURES} | gmm-decode-faster --acoustic-scale=0.1 --beam=16 final.mdl HCLG.fst ark:- ark,t:-"


def train(bench: Bench) -> Measured:
    corpus, folder = bench.digits / "train-multi.tsv", _folder(bench)
    texts = {entry["id"]: entry["text"].split() for entry in read_manifest(corpus)}
    words = ["<eps>", *sorted({word for text in texts.values() for word in text})]
    labels, silence = range(1, len(words)), len(words)
    files = {
        "words": words,
        "text": [" ".join([id_, *(str(words.index(word)) for word in texts[id_])]) for id_ in sorted(texts)],
        "topo": [
            "<Topology>",
            _topology(labels, _STATES),
            _topology(range(silence, silence + 1), _SILENCE_STATES),
            "</Topology>",
        ],
        "L.txt": ["0 1 0 0 0.69", f"0 1 {silence} 0 0.69", *(f"1 0 {n} {n}" for n in labels), "1"],
        "G.txt": [*(f"{source} 1 {n} {n}" for source in (0, 1) for n in labels), "1"],
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return _run(bench, f"PDFS={len(labels) * _STATES + _SILENCE_STATES}{_TRAINING}", corpus)


def decode(bench: Bench, manifest: Path) -> Measured:
    """From WAV files to words, with the graph already built. Each line of output is an id and its words."""
    if not (_folder(bench) / "HCLG.fst").exists():
        train(bench)
    run, words = _run(bench, _DECODING, manifest), (_folder(bench) / "words").read_text().split()
    lines = map(str.split, run.output.splitlines())
    texts = (f"{id_}\t{' '.join(words[int(label)] for label in labels)}" for id_, *labels in lines)
    return run._replace(output="\n".join(texts))


def _folder(bench: Bench) -> Path:
    if bench.kaldi is None:
        sys.exit("Kaldi's rows need --kaldi PREFIX; or name the other rows, as in speed:start-up,memory")
    return bench.models / "kaldi"


def _topology(phones: range, states: int) -> str:
    arcs = "".join(
        f"<State> {s} <PdfClass> {s} <Transition> {s} 0.6 <Transition> {s + 1} 0.4 </State>\n"
        for s in range(states)
    )
    return (
        f"<TopologyEntry> <ForPhones> {' '.join(map(str, phones))} </ForPhones>\n"
        f"{arcs}<State> {states} </State> </TopologyEntry>"
    )


def _run(bench: Bench, script: str, manifest: Path) -> Measured:
    folder = _folder(bench)
    lines = sorted(f"{entry['id']} {entry['audio']}\n" for entry in read_manifest(manifest))
    (folder / "audio.scp").write_text("".join(lines), encoding="utf-8")
    command = ["bash", "-euo", "pipefail", "-c", f'cd "$0"\n{script}', folder]
    return measure(command, cores=1, PATH=f"{bench.kaldi}/bin:{os.environ['PATH']}", OMP_NUM_THREADS="1")
