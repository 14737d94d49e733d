"""What a chart holds and shows."""

from xml.etree import ElementTree

import pandas as pd
import vl_convert


def records(chart, field):
    """The chart's data that has a field, as a table. The spec is checked against the schema."""
    sets = [own for own in chart.to_dict()["datasets"].values() if own and field in own[0]]
    tables = [pd.DataFrame(o[0] if isinstance(o[0][field], list) else o) for o in sets]
    return pd.concat(tables, ignore_index=True)


def words(chart):
    svg = vl_convert.vegalite_to_svg(chart.to_dict())
    return [text for text in ElementTree.fromstring(svg).itertext() if text.strip()]


def subtitle(chart):
    return " ".join(chart.title["subtitle"])
