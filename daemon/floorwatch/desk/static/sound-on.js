// A desk begins with its sound on, whatever the last shift chose. This runs before the siren reads that choice.
import { stored } from "./common/ui.js";

stored("sound", "on");
