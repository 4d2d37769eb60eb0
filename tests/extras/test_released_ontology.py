"""The release's example that needs the `owl` extra."""

from released.records import assert_answers_as_released


def test_the_example_gives_the_same_answers():
    assert_answers_as_released("vet.kb")
