// Environments, as jobs and seats both write them.
import * as z from "zod";
import { VARIABLE_RULE, anyText, mapOf, matching } from "./fields.js";

export const expandable = z.strictObject({
  expand: matching(
    /^(?![^]*\$\{[^}]*$)\s*\S/,
    "text in which each `${` has its `}`",
  ).describe(
    "Text in which `${NAME}` is filled in at run time. Nothing else is expanded.",
  ),
});

export const environment = mapOf(z.union([anyText, expandable]), VARIABLE_RULE);
