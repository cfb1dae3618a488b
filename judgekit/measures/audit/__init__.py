"""One session's reports against its log: what was claimed without backing or left out, and the remedies."""
