#!/usr/bin/env node
import { Command } from "commander";

new Command("rigsmith").parse();
