import lintel
import pytest


def raises(reason, call, *args, **keywords):
    """Asserts that the call fails for this reason, and returns the error."""
    with pytest.raises(lintel.Error) as caught:
        call(*args, **keywords)
    assert caught.value.reason == reason, str(caught.value)
    return caught.value
