"""Statistical methods. They work on plain numbers, and know nothing about runs or checks."""
