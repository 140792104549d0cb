"""The faulty parts that a user's label names."""

import re
import unicodedata

from spallbench.datasets.reader import Fault

_PARTS = {
    "inner": "inner ir irf bpfi 内圈 内环",
    "outer": "outer or orf bpfo 外圈 外环",
    "ball": "ball balls roller rollers rolling 滚动体 滚珠 滚子",
    "cage": "cage 保持架",
}
_HEALTHY = "healthy normal baseline good ok 正常 健康"
_DAMAGE = (
    "fault faults faulty defect defects defective damage damaged spall spalled spalling crack "
    "cracked pit pitting wear worn broken failure 故障 损伤 缺陷 剥落 点蚀 磨损 裂纹 断裂"
)
# Sizes, units and conditions, which say nothing of the part.
_NEUTRAL = (
    "big tiny minor major size level severity diameter "
    "bearing bearings race races raceway ring element elements and with small medium large light "
    "mild moderate severe heavy slight early late low high mm um in inch mil mils rpm hp hz k khz "
    "kn nm kg kw lb lbs load vload speed de fe data state condition class new run "
    "轴承 状态 数据 轻度 中度 重度 和 与"
)
_MEANINGS = {
    word: meaning
    for meaning, words in (_PARTS | {"healthy": _HEALTHY, "damage": _DAMAGE, "": _NEUTRAL}).items()
    for word in words.split()
}
# Long words may be written together, as in innerrace; short ones such as "or" must stand alone.
_JOINED = re.compile(
    "|".join(sorted((w for w in _MEANINGS if len(w) > 3 or not w.isascii()), key=len)[::-1])
)
_NO_MEANING = re.compile(
    r"(ball|roller|rolling( element)?)[ _-]?bearing|normal[ _-]?(load|speed)|(?<![a-z])no\.?\d|"
    r"(?<=\d) ?n(?![a-z])|滚[珠子动]轴承"
)


def faults_named_in(label: str) -> tuple[Fault, ...] | None:
    """The parts that a label names; none for a healthy one, and None if it is not understood.

    Every word must be known, and they must agree: `inner_ok` and `unbalance_normal` are neither
    faulty nor healthy.
    """
    text = unicodedata.normalize("NFKC", label)
    text = _NO_MEANING.sub(" ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    text = re.sub(r"^health$", "healthy", text)  # but not health_50
    # CWRU's B007 is a ball fault, while B01 beside another word is a bearing's name.
    text = re.sub(r"(?<![a-z])b(?=0(07|14|21|28)(?!\d))", "ball", text)
    text = re.sub(r"(?<![a-z])b(?=\d)", " ", text)
    if re.search(r"[a-z][ _-]+or[ _-]+[a-z]|[!?~]", text):  # "or" joins two words
        return None
    meanings = set()
    for word in re.findall(r"[^\W\d_]+", text):
        pieces = [word] if word in _MEANINGS else _JOINED.findall(word)
        if "".join(pieces) != word:
            return None
        meanings |= {_MEANINGS[piece] for piece in pieces} - {""}
    if "healthy" in meanings:
        return () if len(meanings) == 1 else None
    return tuple(Fault(part) for part in _PARTS if part in meanings) or None
