import { calibrate } from "./calibration.mjs";

calibrate("revel");
