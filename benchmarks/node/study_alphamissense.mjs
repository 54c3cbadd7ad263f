import { calibrate } from "./calibration.mjs";

calibrate("alphamissense");
