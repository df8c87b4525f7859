"""What the commands write for people: the report, tables, video and pictures."""
