import pytest

from hardgate.formats.registry import case_format, read_rows
from hardgate.formats.source import Source
from hardgate.model.errors import InputError


@pytest.fixture
def rows(tmp_path):
    def read(name, content, format=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        source = Source(path, name, **options)
        return read_rows(source, case_format(source, format))

    return read


@pytest.fixture
def fields(rows):
    return lambda *arguments, **options: [row.fields for row in rows(*arguments, **options)]


@pytest.fixture
def refusal(rows):
    def read(*arguments, **options):
        with pytest.raises(InputError) as caught:
            rows(*arguments, **options)
        return str(caught.value)

    return read
