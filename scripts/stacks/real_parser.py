"""Catches the argument parser of an installed Python module, without running the program."""

import argparse
import runpy
import sys


class Caught(BaseException):
    pass


def parser_of(module):
    """Its own parser, with any that it shows only for its help."""

    def catch(parser, *_):
        raise Caught(parser)

    argparse.ArgumentParser.print_help = catch
    sys.argv = [module, "--help"]
    try:
        runpy.run_module(module, run_name="__main__")
    except Caught as caught:
        return caught.args[0]
    sys.exit(f"{module} showed no help")


def actions_of(parser):
    return [a for group in parser._action_groups for a in group._group_actions if a.option_strings]
