"""The command `mscred-fleet`. Nothing here is public.

The wheel's `mscred` command starts through this package, so this file imports nothing.
"""
