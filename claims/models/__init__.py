from claims.models.audits import Audit
from claims.models.claims import Claim, Evidence
from claims.models.conflicts import Assertion, Conflict
from claims.models.proposals import Proposal

__all__ = ["Assertion", "Audit", "Claim", "Conflict", "Evidence", "Proposal"]
