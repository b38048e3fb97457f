"""The review store. Tags are only ever appended, so history is kept and writers cannot overwrite one another."""

from collections.abc import Collection, Sequence

import sqlalchemy as sql
from msgspec.structs import asdict
from platformdirs import user_data_path

from tracelens.errors import TracelensError
from tracelens.review.tags import Flag, Tag

VERSION = 1

_metadata = sql.MetaData()
_version = sql.Table("tracelens_version", _metadata, sql.Column("version", sql.Integer, primary_key=True))
_tags = sql.Table(
    "tags",
    _metadata,
    sql.Column("id", sql.Integer, primary_key=True),
    *(sql.Column(name, sql.Text, nullable=False, index=name == "run_key") for name in Flag.__struct_fields__),
    sql.Column("label", sql.Text),
    *(sql.Column(name, sql.Text, nullable=False) for name in ("reviewer", "comment", "at")),
)


class StoreError(TracelensError):
    pass


class Store:
    def __init__(self, url: str | None = None) -> None:
        """With no URL, the SQLite file in the user's data folder."""
        self._engine = sql.create_engine(
            url or f"sqlite:///{user_data_path('tracelens', ensure_exists=True)}/reviews.db"
        )
        with self._engine.begin() as connection:
            _metadata.create_all(connection)
            if connection.scalar(sql.select(_version)) is None:
                connection.execute(_version.insert(), {"version": VERSION})

    def add(self, tags: Sequence[Tag]) -> None:
        """Commits all of them or none."""
        rows = [
            asdict(tag.flag) | {name: value for name, value in asdict(tag).items() if name != "flag"} for tag in tags
        ]
        try:
            with self._engine.begin() as connection:
                connection.execute(_tags.insert(), rows)
        except sql.exc.SQLAlchemyError as error:
            raise StoreError(f"the tag was not saved: {error}") from None

    def current(self, run_keys: Collection[str] | None = None, reviewer: str | None = None) -> list[Tag]:
        """Each reviewer's latest tag on each flag, oldest first."""
        query = sql.select(_tags).order_by(_tags.c.id)
        if run_keys is not None:
            query = query.where(_tags.c.run_key.in_(run_keys))
        if reviewer is not None:
            query = query.where(_tags.c.reviewer == reviewer)
        latest = {}
        with self._engine.connect() as connection:
            for row in connection.execute(query).mappings():
                flag = Flag(**{name: row[name] for name in Flag.__struct_fields__})
                tag = Tag(flag=flag, label=row.label, reviewer=row.reviewer, comment=row.comment, at=row.at)
                latest[flag.identity, tag.reviewer] = tag
        return [tag for tag in latest.values() if tag.label]
