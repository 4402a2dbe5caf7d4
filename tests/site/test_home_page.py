from evoweb.experiments import actions
from evoweb.experiments.views.home import PAGE_SIZE

SMALL = {"method": "ga", "problem": {"length": 8}, "seed": 1}


def test_a_newcomer_is_told_what_to_do(owner_client):
    page = owner_client.get("/").text
    assert "No experiments yet" in page
    assert "Does the schema theorem hold?" in page


def test_the_list_shows_status_and_best_result(owner, owner_client, work):
    actions.create(owner, SMALL, name="<img src=x>")
    waiting = owner_client.get("/").text
    assert 'class="badge queued"' in waiting
    assert "No worker is alive" in waiting
    work()
    page = owner_client.get("/").text
    assert 'class="badge finished"' in page
    assert "Best fitness</span> 8" in page
    assert "&lt;img src=x&gt;" in page


def test_others_experiments_are_not_listed(owner, outsider_client):
    actions.create(owner, SMALL, name="Mine alone")
    assert "Mine alone" not in outsider_client.get("/").text


def test_search_finds_every_word_and_survives_paging(owner, owner_client):
    for number in range(PAGE_SIZE + 1):
        actions.create(owner, SMALL, name=f"Trial {number} of rank")
    actions.create(owner, SMALL, name="Trial of 100% tournament")
    first = owner_client.get("/", {"q": "RANK trial"})
    assert len(first.context["rows"]) == PAGE_SIZE
    assert "q=RANK+trial&amp;page=2" in first.text
    second = owner_client.get("/", {"q": "RANK trial", "page": 2})
    assert [item.name for item, _ in second.context["rows"]] == ["Trial 0 of rank"]
    assert len(owner_client.get("/", {"q": "%\0"}).context["rows"]) == 1
    assert "Nothing matches" in owner_client.get("/", {"q": "absent"}).text


def test_the_number_of_queries_does_not_grow_with_the_list(
    owner, owner_client, django_assert_max_num_queries
):
    for _ in range(PAGE_SIZE):
        actions.create(owner, SMALL)
    with django_assert_max_num_queries(6):
        owner_client.get("/")
