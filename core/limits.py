"""The most that one request may carry. docs/api.md lists these for users."""

REQUEST_BYTES = 32 * 1024 * 1024
REQUEST_ITEMS = 2_000_000  # keys and values of its JSON
JSON_DEPTH = 200

# Lengths, in characters
NAME = 200
SLUG = 100
TAG = 100
IDEMPOTENCY_KEY = 255
TEXT = 100_000
STATEMENT = 2_000
NOTE = 20_000
PASTE = 2_000_000

# Lists
ENTRIES_PER_BATCH = 1_000
ENTRIES_PER_PASTE = 20_000
NODES_PER_LIST = 1_000
WORDS_PER_LIST = 100
ERRORS_PER_LIST = 10  # that a refusal names
SKILLS = 500  # of one character, and as many conditions
EVIDENCE_PER_CLAIM = 500
PROPOSALS_PER_BATCH = 200
MESSAGES = 10_000
PAGE_SIZE = 1_000
RECALL_RESULTS = 1_000
CONTEXT_TOKENS = 200_000
REPLY_TOKENS = 8_000
CALLS_AT_ONCE = 32  # to the language model, for the gateway, in one process

# Imports
UPLOAD_BYTES = 2 * 2**30
CHAT_BYTES = 512 * 2**20  # a chat log, which is read whole
DOCUMENT_BYTES = 64 * 2**20  # any other file that is, unpacked
ARCHIVE_BYTES = 8 * 2**30  # all that is read of a ZIP piece by piece, unpacked
ZIP_DIRECTORY_BYTES = 64 * 2**20
ZIP_MEMBERS = 200_000
DOCUMENT_ITEMS = 4_000_000  # JSON keys and values, XML tags and attributes, or CSV cells
LINES = 1_000_000  # of a text or a chat log; also its sentences, and the entries of any file
RECORDS = 200_000  # lore entries, CSV rows or conversations
IMPORT_WITNESSES = 20_000_000  # of all entries together
ARCHIVE_ROWS = 10_000_000  # of one table
XML_NAMES = 10_000  # different names of tags and attributes
PICTURE_PARTS = 100_000  # chunks of a PNG, or segments of a JPEG
NESTING = 64  # of JSON that is stored
PIXELS = 40_000_000
