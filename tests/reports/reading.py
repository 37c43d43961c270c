"""Reads a report as a browser would."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

HOSTILE = '=1+1 "it\'s" <script>alert(1)</script> &amp; {{ 7 * 7 }} $x^$ </title>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.charts, self.links, self._words = set(), {}, [], []
        self.feed(path.read_text(encoding="utf-8").partition("</style>")[2])
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[name] for name in ("src", "href") if name in attributes]
        self._words.append("" if tag in ("bdi", "code") else " ")
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(attributes["src"].partition(",")[2]))
            self.charts[attributes["alt"]] = " ".join(" ".join(svg.itertext()).split())

    def handle_data(self, data):
        self._words.append(data)

    def chart(self, words):
        """The text of the last chart whose description holds `words`, if there is one."""
        return next((text for alt, text in reversed(self.charts.items()) if words in alt), None)

    def assert_inert(self):
        assert "script" not in self.tags
        assert all(link.startswith(("data:image/svg+xml;", "#")) for link in self.links)
