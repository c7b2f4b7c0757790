"""How long each policy's paragraphs are, and whether they follow a template.

python benchmarks/prose.py PARAGRAPHS
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from pipeline.paragraph_files import read_paragraphs


def commonest_run(texts, length=6):
    """The run of words that is in most texts, and its share of them. All numbers count as one."""
    counts = Counter()
    for text in texts:
        words = re.findall(r"[\w'#]+", re.sub(r"\d+", "#", text.lower()))
        counts.update({" ".join(words[at : at + length]) for at in range(len(words) - length + 1)})
    ((run, count),) = counts.most_common(1)
    return run, count / len(texts)


if __name__ == "__main__":
    by_policy = defaultdict(list)
    for paragraph in read_paragraphs(Path(sys.argv[1])):
        by_policy[paragraph.policy].append(paragraph.text)
    for policy, texts in by_policy.items():
        words, (run, share) = median(len(t.split()) for t in texts), commonest_run(texts)
        print(f'{policy}: median {words:g} words; "{run}" is in {share:.0%} of {len(texts)}')
