"""Reads a page's forms and sends them as a browser would, hidden fields included."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin


@dataclass
class Form:
    client: object
    action: str
    values: dict = field(default_factory=dict)
    text: str = ""

    def send(self, follow=False, headers=None, **typed):
        """A value of None unticks its box."""
        values = {name: value for name, value in (self.values | typed).items() if value is not None}
        return self.client.post(self.action, values, follow=follow, headers=headers)


class Reader(HTMLParser):
    def __init__(self, client, address):
        super().__init__()
        self.client, self.address, self.forms = client, address, []
        self.form = self.area = self.select = None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = None if "disabled" in given else given.get("name")
        if tag == "form" and given.get("method") == "post":
            self.form = Form(self.client, urljoin(self.address, given.get("action", "")))
            self.form.action = self.form.action.partition("#")[0]
            self.forms.append(self.form)
        elif self.form is None:
            return
        elif tag == "input" and name:
            is_box = given.get("type") in ("checkbox", "radio")
            if "checked" in given or not is_box:
                self.add(name, given.get("value", "on" if is_box else ""))
        elif tag == "textarea" and name:
            self.area = self.add(name, "")
        elif tag == "select":
            self.select = [name, None, "multiple" in given]
        elif tag == "option" and self.select and self.select[2]:
            if "selected" in given:
                self.add(self.select[0], given["value"])
        elif tag == "option" and self.select and (self.select[1] is None or "selected" in given):
            self.select[1] = given["value"]

    def add(self, name, value):
        self.form.values.setdefault(name, []).append(value)
        return name

    def handle_data(self, data):
        if self.area:
            self.form.values[self.area][-1] += data.removeprefix("\n")
        elif self.form:
            self.form.text += data

    def handle_endtag(self, tag):
        if tag == "select" and self.form and self.select[0] and not self.select[2]:
            self.add(*self.select[:2])
        self.area = None
        self.select = None if tag == "select" else self.select
        self.form = None if tag == "form" else self.form


def form_in(response, saying):
    """The first form of a page that has this text in it, such as the name of its button."""
    address = response.wsgi_request.get_full_path()
    reader = Reader(response.client, address)
    reader.feed(response.text)
    return next(form for form in reader.forms if saying in form.text)


def open_form(client, address, saying):
    return form_in(client.get(address, follow=True), saying)
