"""The limits on what one request may carry. docs/api.md lists them for users."""

REQUEST_BYTES = 32 * 1024 * 1024
REQUEST_ITEMS = 2_000_000  # This counts the keys and values of its JSON.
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
ERRORS_PER_LIST = 10  # A refusal names at most this many.
SKILLS = 500  # A character has at most this many, and as many conditions.
EVIDENCE_PER_CLAIM = 500
SECRETS = 200
PROPOSALS_PER_BATCH = 200
MESSAGES = 10_000
TRANSCRIPT = 30_000  # This counts the messages of a named chat in one request.
PAGE_SIZE = 1_000
RECALL_RESULTS = 1_000
CONTEXT_TOKENS = 200_000
REPLY_TOKENS = 8_000
MODEL_CONTEXT, LEAST_MODEL_CONTEXT = 4_096, 2_048  # The first is the default, as it is Ollama's.
CALLS_AT_ONCE = 32  # One process relays at most this many calls to the language model.

# Imports
UPLOAD_BYTES = 2 * 2**30
CHAT_BYTES = 512 * 2**20  # A chat log is read whole.
DOCUMENT_BYTES = 64 * 2**20  # This limits any other file that is read whole, once unpacked.
ARCHIVE_BYTES = 8 * 2**30  # This limits all that is streamed from a ZIP, once unpacked.
ZIP_DIRECTORY_BYTES = 64 * 2**20
ZIP_MEMBERS = 200_000
DOCUMENT_ITEMS = 4_000_000  # It counts JSON keys and values, XML tags and attributes, or cells.
LINES = 1_000_000  # It also limits a text's sentences, and the entries of any file.
RECORDS = 200_000  # It counts lore entries, CSV rows or conversations.
IMPORT_WITNESSES = 20_000_000  # It counts those of all entries together.
ARCHIVE_ROWS = 10_000_000  # It applies to each table.
XML_NAMES = 10_000  # It counts the different names of tags and attributes.
XML_DEPTH = 150
PICTURE_PARTS = 100_000  # It counts the chunks of a PNG, or the segments of a JPEG.
NESTING = 64  # It limits the depth of JSON that is stored.
PIXELS = 40_000_000
