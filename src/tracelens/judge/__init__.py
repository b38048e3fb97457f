"""The narrow judge: it is asked about one marked argument at a time, and its verdicts are kept."""
