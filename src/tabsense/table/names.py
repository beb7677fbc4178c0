"""What a column's name says about its values, for when the values alone leave it open."""

import re

_PEOPLE = (
    "customer|cust|client|user|member|patient|participant|respondent|person|employee|emp|student|passenger"
)
# An entity can have many rows. A record's number repeats only as a count: each customer's order 1, 2, 3.
_ENTITIES = (
    f"{_PEOPLE}|subject|account|acct|store|shop|branch|product|item|policy|card|vendor|supplier|device|loan"
)
_RECORDS = (
    "row|line|record|rec|entry|obs|observation|order|invoice|receipt|ticket|case|claim|transaction|booking"
    "|application|sample|serial|sequence|seq|reference|ref|registration|tracking|phone|telephone|mobile"
)
_NUMBER = "(no|nr|num|nbr|number)"
_ID = (
    r"(.* )?(id|uuid|guid|key|identifier|sku|ssn|isbn)|id \w+"
    rf"|({_ENTITIES}|{_RECORDS})id|({_ENTITIES}) ?{_NUMBER}"
)
_KEY = re.compile(
    rf"{_ID}|(.* )?(({_ENTITIES}|{_RECORDS}) ?{_NUMBER}|phone)"
    rf"|(row )?(index|idx)|row( ?names?| count)?|unnamed 0|(index )?level 0|(s|sl|sr) ?no|no|nr"
)
_NOUN = re.compile(f"{_ENTITIES}|{_RECORDS}|code")
_CODE = re.compile(rf"{_ID}|(.* )?(code|zip ?(code|5)?|post(al)? ?code|plz|fips|naics|icd ?\d*)")
_PERSONAL = re.compile(
    rf"((first|last|full|sur|given|family|contact|{_PEOPLE}) ?)?name"
    r"|(.* )?(e ?mail|address)"
)
_ROLES = (
    f"{_PEOPLE}|contact|author|owner|agent|assignee|manager|director|cast|actor|artist|doctor|driver|host"
    "|player|teacher|buyer|seller|sender|recipient|applicant|candidate|guest|rep|reviewer|holder|borrower"
)
_PERSON = re.compile(
    rf"(.* )?((first|last|full|sur|given|family|middle|maiden|nick) ?name|({_ROLES})s?( ?name)?)"
    r"|\w+ed (by|to)|(vor|nach)name|apellidos?|prénom|姓名"
)
_ADDRESS = re.compile(r"(.* )?(address|addr|street|adresse|dirección)( line)?( ?\d)?")
_TEXT = (
    "text|title|headline|subject|description|desc|summary|comment|note|memo|message|review|remark|reason|body"
    "|feedback|query|question|ticket|job|position|role|occupation|product|item|merchant|company|model|tag"
)

_MONEY_AND_COUNTS = (
    "price|cost|amount|salary|wage|pay|income|revenue|sale|spend|fee|balance|budget|profit|total|count"
    "|quantity|qty|population|follower|view|like|download"
)
_MEASURES = (
    f"{_MONEY_AND_COUNTS}|year|yr|jahr|année|annee|año|anno|age|alter|edad|quarter|month|week|day|hour|minute"
    "|second|time|timestamp|ts|ns|epoch|date|created|updated|period|tenure|duration|dose|dosage|concentration"
    "|temperature|temp|pressure|depth|height|altitude|elevation|weight|mass|length|width|distance|radius|area"
    "|volume|size|speed|angle|degree|frequency|wavelength|voltage|power|load|level|floor|rank|score|rate"
    "|percent|pct|percentile|atomic|mg|kg|ml|mm|cm|km|nm|hz"
)


def says_key(name: str) -> bool:
    """`customer_id`, `Invoice No` or `Unnamed: 0`, but not `Reynolds number`."""
    return _KEY.fullmatch(_words(name)) is not None


def is_record_noun(name: str) -> bool:
    """`customer` or `invoice`: a key if it never repeats."""
    return _NOUN.fullmatch(_words(name)) is not None


def says_code(name: str) -> bool:
    """`store_id` or `zip`: the numbers are names, and their order means nothing."""
    return _CODE.fullmatch(_words(name)) is not None


def says_personal(name: str) -> bool:
    return _PERSONAL.fullmatch(_words(name)) is not None


def says_person(name: str) -> bool:
    """`customer_name` or `assigned_to`, but not `name` alone, which may be a product's."""
    return _PERSON.fullmatch(_words(name)) is not None


def says_address(name: str) -> bool:
    return _ADDRESS.fullmatch(_words(name)) is not None


def says_text(name: str) -> bool:
    return mentions(name, _TEXT)


def says_measure(name: str) -> bool:
    is_measure = name in ("t", "x") or mentions(name, f"{_MEASURES}|(number|num|no) of")
    return is_measure and not (says_key(name) or says_code(name))


def says_money_or_count(name: str) -> bool:
    return mentions(name, _MONEY_AND_COUNTS)


def mentions(name: str, words: str) -> bool:
    """Whether the name has one of ``words``, which are divided by bars, or its plural."""
    return re.search(rf"\b(?:{words})s?\b", _words(name)) is not None


def _words(name: str) -> str:
    """`CustomerID` and `customer_id` both give "customer id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("#", " no ")
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))
