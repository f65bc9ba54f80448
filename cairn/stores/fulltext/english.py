"""The words that a query can do without, and the forms of a word that the stemmer does not bring together."""

from __future__ import annotations

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could d did
    do does doing done don each for from had has have having he her here hers him his how i if in into is it its just
    ll m may me might more most much must my no nor not of on once only or other our out over own re s same she should
    so some such t than that the their them then there these they this those through to too up us ve very was we were
    what when where which while who whom whose why will with would you your yours
    aber als auch auf aus bei das dass dem den der des die ein eine einem einen einer es fur haben hat ich im ist mit
    nach nicht oder sich sie sind und vom von warum welche wie wir wird zu zum zur""".split()  # noqa: SIM905
)
_FAMILIES = """
    add/added/adding deploy/deployment/deployments queue/queued/queuing/queueing
    alias/aliases begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
    child/children choose/chose/chosen come/came draw/drew/drawn drive/drove/driven eat/ate/eaten
    embed/embeds/embedded/embedding/embeddings fall/fell feel/felt find/found fly/flew/flown forget/forgot/forgotten
    freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes/going grow/grew/grown hang/hung hear/heard
    hide/hid/hidden hold/held index/indices keep/kept know/knew/known lead/led lose/lost make/made man/men
    mean/meant meet/met pay/paid person/people run/ran say/said see/saw/seen sell/sold send/sent show/shown
    sing/sang/sung speak/spoke/spoken spend/spent status/statuses stick/stuck take/took/taken teach/taught tell/told
    think/thought throw/threw/thrown understand/understood win/won woman/women write/wrote/written
"""
BASE_FORMS = {form: forms[0] for family in _FAMILIES.split() for forms in [family.split("/")] for form in forms}
