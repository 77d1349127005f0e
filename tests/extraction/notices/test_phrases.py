import pytest

from crawler.extraction.notices.kinds import NoticeKind
from crawler.extraction.notices.phrases import PhraseIndex, folded, spellings
from crawler.extraction.notices.wording import Role, read_data


@pytest.mark.parametrize(
    ("phrase", "text", "is_found"),
    [
        ("n'existe (pas|plus)", "Elle N’EXISTE PLUS !", True),
        ("página", "PAGINA", True),
        ("page", "pages", False),
        ("wartung*", "Wartungsarbeiten", True),
        ("page ... gone", "The page you want is gone", True),
        ("page ... gone", "The page " + "and so on " * 9 + "is gone", False),
        ("page ... gone", "Gone is the page", False),
        ("ページ ... 見つかりません", "お探しのページは見つかりませんでした", True),
        ("찾을 수 없", "페이지를 찾을수없습니다", True),
    ],
)
def test_matching(phrase, text, is_found):
    assert bool(PhraseIndex([(phrase, 1)]).found_in(folded(text))) == is_found


@pytest.mark.parametrize("kind", NoticeKind)
def test_every_phrase_can_match(kind):
    for language in read_data(kind.name.lower()).values():
        for role, phrases in language.items():
            for phrase in phrases:
                parts = [spellings(part) for part in phrase.split(" ... ")]
                assert all(map(all, parts)), phrase
                if Role(role) in (Role.LABEL, Role.HINT, Role.ALERT):
                    assert len(parts) == 1 and "*" not in phrase, phrase
                    continue
                index = PhraseIndex([(phrase, 1)])
                for turn in range(max(map(len, parts))):
                    text = " ".join(part[turn % len(part)] for part in parts).replace("*", "")
                    assert index.found_in(text), (phrase, text)
