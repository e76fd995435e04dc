"""Every route of the project, filled in with things from one tale."""

import re

from django.urls import URLResolver, get_resolver

from chats.page import local_chat
from chats.page.local_chat import LocalChat
from profiles import suggestions
from profiles.suggestions import Offer
from worlds import access
from worlds.services import members


def patterns(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        route = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from patterns(entry, route)
        else:
            yield route, entry.callback


def furnish(tale, text="The heron flew."):
    """Give a tale one of everything, and return the values for its routes' parameters."""
    tale.add("place", "Mill")
    tale.add("faction", "Guild")
    tale.api.put(tale.at("guild", "/members"), {"members": ["mira"]})
    lore = {
        "faction": tale.api.post(tale.at("guild", "/knowledge"), {"content": text})["id"],
        "world": tale.api.post(f"/worlds/{tale.id}/knowledge", {"content": text})["id"],
    }
    entry = tale.write(text, "mira", "erik", location="mill")
    tale.api.put(f"/worlds/{tale.id}/members/stranger", {"role": "viewer"})
    membership = tale.world.memberships.get(user__username="stranger").pk
    tale.api.delete(f"/worlds/{tale.id}/members/stranger")
    claim = tale.believe("mira", text[:2000], pro=entry["memories"][:1])
    tale.believe("mira", text[:2000], stance="denies")
    tale.believe("mira", text[:2000], about="mill")
    tale.api.patch(f"/worlds/{tale.id}", {"review_proposals": True})
    [proposal] = tale.propose(
        entry,
        {"observer": "erik", "subject": "mill", "category": "other", "statement": text[:2000]},
    )
    tale.api.post(f"/worlds/{tale.id}/simulations", {"slug": "second"})
    name = text[:100].strip()
    tale.traits("mira", selective_memory=[name], memory_conditions={name: name})
    tale.states("mira", name)
    words = {"subskills": {name: 3}, "conditions": {name: 1}, "cues": [name]}
    skill = tale.learn("mira", name, level=2, next_milestone=name, **words)
    tale.train("mira", name, experience_gained=name)
    tale.learn("mira", "Herding", blocked_by=name)
    condition = tale.condition("mira", "Herding", name, name)
    tale.write(f"I trust you, my friend. {name}", "erik", speaker="mira")
    said = [{"role": "user", "content": f"haha {name}"}]
    saved = {}
    for counterpart in ("assistant?", f"mira?world={tale.id}"):
        who, _, query = counterpart.partition("?")
        tale.api.post(f"/relations/{who}/sessions?{query}", {"session_id": "one", "messages": said})
        tale.api.post(f"/relations/{who}/sleep?{query}", status=200)
        tale.api.patch(f"/relations/{who}/layers?{query}", {"anchors": name[:40]})
        relationship = tale.api.user.relationships.last()
        saved[who] = {
            "conversation_id": relationship.conversations.get().pk,
            "version": relationship.versions.last().pk,
        }
    tale.api.put("/v1/memories/user", {"occupation": name, "people": [name]})
    tale.api.put(
        "/v1/memories/work", {"current_projects": [{"name": name, "key_milestones": [name]}]}
    )
    secret = tale.secret(text[:2000], memory_id=entry["memories"][0]["id"])
    tale.api.post(
        f"/plot-secrets/{secret['id']}/knowers", {"reader": True, "standing": "knows"}, 200
    )
    user = tale.api.user
    suggestions.offer(user=user, offers=[Offer("interests", name, name)], origin="", by=name)
    visit = access.visit(user, tale.world)
    chat = local_chat.say(LocalChat(visit, tale.node("mira")), text)
    return {
        "chat": {"scene_id": chat.scene.pk, "number": chat.turns.first().sequence},
        "suggestion_id": user.suggestions.last().pk,
        "saved": saved,
        "relationship_id": relationship.pk,
        "counterpart": "mira",
        "session_id": "one",
        "other": "erik",
        "secret_id": secret["id"],
        "scene_id": tale.world.main.scenes.first().pk,
        "skill_id": skill["id"],
        "condition_id": condition["id"],
        "name": "Herding",
        "quest_id": tale.quests("mira")[0]["id"],
        "decision": "accept",
        "claim_id": claim["id"],
        "conflict_id": tale.conflicts()[0]["id"],
        "proposal_id": proposal["id"],
        "run": "second",
        "number": 1,
        "lore": lore,
        "owner": tale.api.user.username,
        "world": tale.slug,
        "entry_id": entry["id"],
        "memory_id": entry["memories"][0]["id"],
        "member_id": membership,
        "invitation_id": members.invite(by=user, world=tale.world, role="viewer").invitation.pk,
        "username": "viewer",
        "kind": "place",
        "action": "pin",
        "export": "dossier.md",
    }


def filled(route, values, tale):
    if "stories/" in route or re.search(
        "/(entries|scene|scene/witnesses|reread|continuity|<handle:slug>/review)$", route
    ):
        slug = "saga"
    elif re.match("api/nodes/<handle:slug>/(members|knowledge)", route) or "factions/" in route:
        slug = "guild"
    else:
        slug = (
            tale.id
            if route.startswith("api/worlds/")
            else "mill"
            if "/nodes/<" in route[4:]
            else "mira"
        )
    known = {**values, **values["saved"]["assistant" if "assistant" in route else "mira"]}
    known |= {"slug": slug, **({"kind": "work"} if route.startswith("profiles/") else {})}
    known |= values["chat"] if "/chat/" in route else {}
    if re.search("(^api/.*/|-)knowledge/<", route):
        known["memory_id"] = values["lore"]["faction" if slug == "guild" else "world"]
    address = "/" + re.sub(r"<\w+:(\w+)>", lambda found: str(known[found[1]]), route)
    return f"{address}?world={tale.id}" if route.startswith("api/") else address


def routes_under(prefixes):
    return [(route, view) for route, view in patterns() if route.startswith(prefixes)]


API = routes_under(
    (
        "api/worlds/",
        "api/nodes/",
        "api/entries/",
        "api/memory-atoms",
        "api/claims/",
        "api/plot-secrets/",
        "api/conflicts/",
        "api/proposals/",
    )
)
DOWNLOADS = [(r, v) for r, v in routes_under("w/") if re.search(r"(>/archive/|\.csv|export>)$", r)]
PAGES = [each for each in routes_under("w/") if each not in DOWNLOADS]
# What is a user's own, whatever their role in any world.
OWN_API = routes_under(("api/v1/", "api/relations", "api/account/"))
OWN_PAGES = routes_under(("companions/", "profiles/"))
READING_POSTS = {
    "recall": {"query": "heron"},
    "context": {"situation": ""},
    "reactions": {"situation": ""},
    "check": {},
}
