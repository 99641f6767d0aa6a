"""Lower weights for words that are common in every project, and so say little about a subject."""

from functools import cache

from lintai_projections.language.terms import terms

# These words steer the conversation and name no subject.
_STEERING = """
actually ahead already alright anyway back bit carry cheers continue cool earlier exactly fine go
going good got great hello hey hi hmm keep know last later lgtm like look looks lot maybe mean need
next nice nope perfect previous proceed ready recall remember remind right said say see seem sorry
sounds still stop sure tell thank thanks thing think time told try wait want way well went wrong
yeah yep yup stuff got get one two first ago today yesterday week day long shorter longer detail
explain help show give take make use work decide decision agree choose chose settle pick end
继续 好的 谢谢 可以 请 的 了 吗 是 我们 什么 怎么 为什么 这个 一下 上次 之前 はい
お願いします ください ありがとう 続けて ですか でしたか ましたか について だっけ どうやって
"""
_PROGRAMMING = """
add answer api app application approach argument array ask async automatic available avoid bad base
best better big block branch break broken bug build call case cause change check class clean clear
client close code come command comment commit common compare compile complete component config
configuration configure const contain content convert copy correct create current custom data debug
default define delete dependency describe description design dev develop diff difference different
directory doc document documentation download draft easy edit empty enable entry environment error
example exception exist expect fail failure false fast faster feature field file find finish fix
flag folder follow form format full function generate handle happen high idea implement import
improve include index info information init input inside install instead issue item key language
large latest learn leave left level library line link list load local log logic loop low main
manage many message method missing mode model module move multiple name never new note null number
object old open option order output package page parameter part pass path pattern people place plan
point possible print problem process program project proper property public pull push put question
quick read readme real reason refactor release remove rename replace repo repository request
require resolve response result return review run save script send server service set setting setup
short simple single size slow small solution sort source specific split start state step string
structure suggest summary support switch system task test text tool true turn type understand unit
update upgrade user valid value variable verify version view warning word write always every
instead without
代码 文件 错误 问题 使用 如何 修改 添加 函数 测试 設定 ファイル エラー 修正 追加 実装
テスト 関数 方法 して する した
"""
# General technical vocabulary. It names a topic, but one that many projects and tutorials share.
_TRADE = """
algorithm bash binary boolean browser bundle button byte cache callback cli column compiler css
database date docker dynamic element endpoint event export expression frontend backend git github
global header helper html http https input integer interface java javascript js json jsx lint
linter linux lock map markdown memory merge network node npm operator parse performance pointer
port production profile promise python query react recursive reference regex render row runtime
schema screen security shell site sql stack static status style syntax table template terminal
thread tree ts typescript ui url util web window workflow yaml action hint unused safe constant
count delay
"""
STEERING, PROGRAMMING, TRADE = 0.0, 0.3, 0.6


@cache
def specificity() -> dict[str, float]:
    """Returns the weight of each common term. Any other term has the weight 1."""
    kinds = ((_TRADE, TRADE), (_PROGRAMMING, PROGRAMMING), (_STEERING, STEERING))
    return {term: weight for words, weight in kinds for term in terms(words)}


def subject_weight(text: str) -> float:
    """Returns roughly how many things the text names."""
    return weight_of(set(terms(text)))


def weight_of(own: set[str]) -> float:
    return sum(specificity().get(term, 1) for term in sorted(own))


def has_subject(text: str) -> bool:
    """False for an empty text, and for "yes", "continue", "looks good, go ahead" and the like."""
    return any(specificity().get(term, 1) for term in terms(text))
