from claims.admin import claims, queues, records

__all__ = ["claims", "queues", "records"]
