import "./board.js";
import "./forms.js";
import "./graph.js";
import "./keys.js";
import "./list.js";
import "./review.js";
import "./times.js";
import { follow } from "./live.js";

follow();
