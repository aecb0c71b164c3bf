description: Electronic components, as distributors and bills of materials describe them

terms:
  # Kinds of part
  Resistor: [res, resistors, resist, rsistor, resister, resitor, rstr, r_, widerstand, résistance, resistencia, 电阻, 电阻器]
  Resistor Array: [res array, res arrays, resistor arrays, resnet, res-net, res net, res ntwrk, res network,
    resistor network, resistor networks, resistor pack, res pack, res ary]
  Potentiometer: [pot, potentiometers, trimpot, trim pot, trimmer potentiometer, variable resistor, variable resistors,
    res adj, rheostat]
  Trimmer: [trimmers]
  Thermistor: [thermistors, therm, icl]
  Varistor: [varistors, mov, mlv, vdr]
  Capacitor: [cap, caps, capacitors, capacitator, capcitor, capaitor, capacitr, capac, capactior, ecap, e-cap,
    condenser, c_, kondensator, condensateur, condensador, 电容, 电容器]
  Supercapacitor: [supercap, super cap, cap super, supercapacitors, super capacitor, edlc, ultracapacitor]
  Inductor: [ind, inductors, induct, inductr, indctr, inducter, fixed ind, fixed inductor, fixed inductors, choke,
    chokes, l_, drossel, induktivität, 电感, 电感器]
  Toroid: [toroidal, toroids]
  Coil: [coils]
  Ferrite Bead: [ferrite beads, ferr bead, bead, beads, fb, ferrite chip, chip ferrite, chip bead, filter chip,
    filter bead, ferrite chip bead]
  Ferrite: [ferrites, ferr]
  Common Mode Choke: [cmc, common mode chokes, common mode filter, common mode filters, choke com mode,
    choke common mode, common mode inductor]
  Transformer: [xfmr, xfrmr, transformers]
  Crystal: [xtal, crystals, quartz crystal, crystal resonator, crystal resonators, quarz]
  Oscillator: [osc, oscillators, xtal osc, crystal oscillator, crystal oscillators, xo]
  Resonator: [resonators]
  Diode: [dio, diodes, d_]
  LED: [leds, light emitting diode, light emitting diodes]
  Transistor: [trans, xstr, xistor, transistors]
  Fuse: [fuses, sicherung]
  Regulator: [reg, regulators, vreg, ic reg, voltage regulator, voltage regulators, volt reg]
  Connector: [conn, connectors]
  Switch: [switches]
  Relay: [relays, ssr]
  Optocoupler: [optocouplers, optoisolator, optoisolators, optoiso, photocoupler]
  IC: [ics, integrated circuit]
  Microcontroller: [mcu, mcus, microcontrollers]
  Amplifier: [amplifiers]
  Op Amp: [opamp, opamps, op amps, op-amp, operational amplifier]
  Driver: [drivers, drvr]
  Transceiver: [transceivers, txrx]
  Comparator: [comparators]
  Digital Potentiometer: [digital potentiometers, dgtl pot, digital pot, digipot]
  Analog Switch: [analog switches]
  Power Switch: [pwr switch, load switch, power distribution switch, power distribution switches]
  RF Switch: [rf switches]
  Holder: [holders, hldr]
  Kit: [kits, assortment]
  # Materials and constructions
  Thick Film: [thk film, thick-film, thickfilm]
  Thin Film: [thin-film, thinfilm]
  Metal Film: [met film, mtl film]
  Carbon Film: [carb film]
  Metal Oxide: [met oxide]
  Wirewound: [wire wound, ww]
  Current Sense: [current sensing, curr sense, cur sense, curr sens, current sens, cur sens]
  Metal Element: [metal strip, metal plate]
  Shunt: [shunts]
  Jumper: []
  Chassis Mount: [chas mnt, chas mt]
  Ceramic: [cer, cerm, ceram, mlcc]
  Multilayer: [multi-layer]
  Tantalum: [tant, tantal]
  Aluminum: [alum, aluminium, alu]
  Electrolytic: [elec, elect, elko, lytic]
  Aluminum Polymer: [alum poly]
  Tantalum Polymer: [tant poly]
  Polymer: []
  Film: []
  Polypropylene: []
  Polyester: [mylar]
  Mica: []
  Feedthrough: [feedthru, feed through, feed thru]
  Safety: []
  Array: [arrays, arr]
  C0G: [cog, np0, npo]
  Shielded: [shld, shield]
  Unshielded: [unshld, unshield, non-shielded, non shielded, un-shielded]
  Power: [pwr]
  Schottky: [schotky, shottky, schottky barrier, sbd]
  Zener: []
  TVS: [transient voltage suppressor]
  ESD: [esd protection, esd prot, esd suppressor]
  Rectifier: [rect, rectifiers]
  Bridge: []
  Switching: [swtchg]
  Fast Recovery: []
  General Purpose: [gen purp, gp]
  Bidirectional: [bi-dir, bidir]
  Unidirectional: [uni-dir, unidir]
  MOSFET: [mosfets, mos fet]
  BJT: [bipolar transistor, bipolar transistors]
  N-Channel: [n-ch, n ch, nch, n channel, n-chan, nchannel, nmos]
  P-Channel: [p-ch, p ch, pch, p channel, p-chan, pchannel, pmos]
  Dual N-Channel: [2n-ch, 2 n-ch, 2 n-channel]
  Dual P-Channel: [2p-ch, 2 p-ch, 2 p-channel]
  Pre-Biased: [prebias, pre-bias, prebiased]
  Fast Acting: [fast blow, fast-acting, quick acting]
  Slow Blow: [slo-blo, slow-blow, time delay, time lag]
  Resettable: [reset fuse, polyfuse, pptc]
  Glass: []
  Linear: [lin]
  LDO: [low dropout, low drop out]
  Buck: [step-down, step down]
  Boost: [step-up, step up]
  Buck-Boost: [buck boost, bck bst]
  DC-DC: [dc/dc, dc dc, dc-dc converter, dc-dc converters, dc/dc converter]
  Fixed: []
  Adjustable: [adj]
  Header: [hdr, headers, pin header, pin headers]
  Receptacle: [rcpt, recept]
  Socket: [sockets, skt]
  Plug: [plugs]
  Jack: [jacks]
  Housing: [hsg]
  Terminal Block: [term blk, term block, terminal blocks, screw terminal]
  Male: []
  Female: [fem]
  Right Angle: [r/a, ra, rt angle, right-angle]
  Vertical: [vert]
  Gold: []
  Tin: []
  Red: []
  Green: [grn]
  Blue: [blu]
  Yellow: [ylw, yel]
  Orange: [orn]
  Amber: []
  White: [wht]
  Infrared: [ir]
  Clear: [clr, water clear]
  Diffused: []
  # Mounting, labels and other common words
  Surface Mount: [smd, smt, sm, smd/smt, surf mnt, surface-mount, 贴片]
  Through Hole: [tht, t/h, th, thru hole, thru-hole, through-hole, plugin, leaded]
  Board Mount: [brd mnt, brd mt]
  Elements: [element]
  Chip: []
  Axial: []
  Radial: [rad]
  RoHS: [rohs compliant]
  Automotive: []
  AEC-Q200: [aecq200, aec q200]
  Pitch: [p=, rm, lead spacing]
  DCR: [rdc, dc resistance]
  Rated: [irms]
  Saturation: [isat]
  Hold: [ihold]
  Rds(on): [rdson, rds on]
  Vf: [forward voltage]
  # Chip sizes in inches, with the names that CAD libraries give them
  "01005": [r01005, c01005, l01005]
  "0201": [r0201, c0201, l0201, 0603metric, 0603 metric]
  "0402": [r0402, c0402, l0402, 1005metric, 1005 metric]
  "0603": [r0603, c0603, l0603, 1608metric, 1608 metric]
  "0805": [r0805, c0805, l0805, 2012metric, 2012 metric]
  "1008": [r1008, c1008, l1008, 2520metric, 2520 metric]
  "1206": [r1206, c1206, l1206, 3216metric, 3216 metric]
  "1210": [r1210, c1210, l1210, 3225metric, 3225 metric]
  "1806": [r1806, c1806, l1806, 4516metric, 4516 metric]
  "1812": [r1812, c1812, l1812, 4532metric, 4532 metric]
  "2010": [r2010, c2010, l2010, 5025metric, 5025 metric]
  "2220": [r2220, c2220, l2220, 5750metric, 5750 metric]
  "2512": [r2512, c2512, l2512, 6332metric, 6332 metric]
  # Other packages
  SOT-23: [sot23, sot 23]
  SOT-23-3: [sot23-3, sot 23-3]
  SOT-23-5: [sot23-5, sot 23-5]
  SOT-23-6: [sot23-6, sot 23-6]
  SOT-23-8: [sot23-8, sot 23-8]
  TSOT-23-5: [tsot23-5, tsot 23-5]
  TSOT-23-6: [tsot23-6, tsot 23-6]
  SOT-89: [sot89, sot 89]
  SOT-89-3: [sot89-3, sot 89-3]
  SOT-143: [sot143, sot 143]
  SOT-223: [sot223, sot 223]
  SOT-223-3: [sot223-3, sot 223-3]
  SOT-223-4: [sot223-4, sot 223-4]
  SOT-323: [sot323, sot 323]
  SOT-353: [sot353, sot 353]
  SOT-363: [sot363, sot 363]
  SOT-363-6: [sot363-6, sot 363-6]
  SOT-523: [sot523, sot 523]
  SOT-563: [sot563, sot 563]
  SOT-666: [sot666, sot 666]
  SOT-723: [sot723, sot 723]
  SOT-883: [sot883, sot 883]
  SOT-886: [sot886, sot 886]
  SC-70: [sc70, sc 70]
  SC-70-3: [sc70-3, sc 70-3]
  SC-70-5: [sc70-5, sc 70-5]
  SC-70-6: [sc70-6, sc 70-6]
  SC-75: [sc75, sc 75]
  SOD-80: [sod80, sod 80]
  SOD-123: [sod123, sod 123]
  SOD-123F: [sod123f, sod 123f]
  SOD-123FL: [sod123fl, sod 123fl]
  SOD-128: [sod128, sod 128]
  SOD-323: [sod323, sod 323]
  SOD-323F: [sod323f, sod 323f]
  SOD-523: [sod523, sod 523]
  SOD-882: [sod882, sod 882]
  SOD-923: [sod923, sod 923]
  DO-15: [do15]
  DO-27: [do27]
  DO-35: [do35]
  DO-41: [do41]
  DO-201: [do201]
  DO-201AD: [do201ad]
  DO-214AA: [do214aa]
  DO-214AB: [do214ab]
  DO-214AC: [do214ac]
  LL-34: [ll34, ll 34]
  TO-92: [to92]
  TO-92-3: [to92-3]
  TO-126: [to126]
  TO-220: [to220]
  TO-220-2: [to220-2]
  TO-220-3: [to220-3]
  TO-220AB: [to220ab]
  TO-220AC: [to220ac]
  TO-220F: [to220f]
  TO-247: [to247]
  TO-247-2: [to247-2]
  TO-247-3: [to247-3]
  TO-251: [to251]
  TO-252: [to252]
  TO-252-2: [to252-2]
  TO-252-3: [to252-3]
  TO-252-5: [to252-5]
  TO-263: [to263]
  TO-263-3: [to263-3]
  TO-263-5: [to263-5]
  HC-49: [hc49, hc 49]
  SOIC-8: [soic8, soic 8, 8soic, 8-soic, soic-8_150mil]
  SOIC-14: [soic14, soic 14, 14soic, 14-soic, soic-14_150mil]
  SOIC-16: [soic16, soic 16, 16soic, 16-soic, soic-16_150mil]
  SOP-8: [sop8, sop 8, 8sop, 8-sop]
  MSOP-8: [msop8, msop 8, 8msop, 8-msop]
  MSOP-10: [msop10, msop 10, 10msop, 10-msop]
  TSSOP-8: [tssop8, tssop 8, 8tssop, 8-tssop]

items:
  # What the kinds below have in common.
  chip:
    attributes:
      package:
        one_of: &chip_sizes ["01005", "0201", "0402", "0603", "0805", "1008", "1206", "1210", "1806", "1812", "2010",
          "2220", "2512", "0306", "0508", "0612", "0404", "0606", "0804", "0806", "1111", "1212", "1218", "1225",
          "1411", "1808", "1825", "2211", "2225", "2312", "2412", "2725", "2728", "2816", "2817", "2917", "2920",
          "3920", "3921", "4527", "5930"]
        implies: [Surface Mount, Chip, Multilayer]
  cased:
    attributes:
      case:
        as: package
        one_of: [SOT-23, SOT-23-3, SOT-23-5, SOT-23-6, SOT-23-8, TSOT-23-5, TSOT-23-6, SOT-89, SOT-89-3, SOT-143,
          SOT-223, SOT-223-3, SOT-223-4, SOT-323, SOT-353, SOT-363, SOT-363-6, SOT-523, SOT-563, SOT-666, SOT-723,
          SOT-883, SOT-886, SC-70, SC-70-3, SC-70-5, SC-70-6, SC-75, SOD-80, SOD-123, SOD-123F, SOD-123FL, SOD-128,
          SOD-323, SOD-323F, SOD-523, SOD-882, SOD-923, DO-15, DO-27, DO-35, DO-41, DO-201, DO-201AD, DO-214AA,
          DO-214AB, DO-214AC, LL-34, TO-92, TO-92-3, TO-126, TO-220, TO-220-2, TO-220-3, TO-220AB, TO-220AC, TO-220F,
          TO-247, TO-247-2, TO-247-3, TO-251, TO-252, TO-252-2, TO-252-3, TO-252-5, TO-263, TO-263-3, TO-263-5, HC-49, SOIC-8,
          SOIC-14, SOIC-16, SOP-8, MSOP-8, MSOP-10, TSSOP-8, SMA, SMB, SMC, SMAF, MELF, MiniMELF, DPAK, D2PAK, Axial,
          Radial]
  sized:
    attributes:
      pitch: {quantity: length, unit: mm, range: [0.2 mm, 60 mm], label: Pitch, only_labelled: true}
      size: {quantity: length, unit: mm, range: [0.1 mm, 300 mm], dimension: all, needs_unit: true}
      temperature: {quantity: temperature, unit: °C, range: [-80 °C, 300 °C], needs_unit: true}
  part:
    extends: [chip, cased, sized]

  resistor:
    extends: part
    category: Passives/Resistors
    when: [Resistor]
    unless: [Thermistor, Varistor, Potentiometer, Digital Potentiometer, Kit, I2C, SPI, NTC, PTC, NPN, PNP]
    attributes:
      # RES 50 MOHM is a shunt far more often than not, and RES 2.2 MOHM is none.
      resistance:
        {quantity: resistance, range: [0 Ω, 1 TΩ], usual: [20 mΩ, 22 MΩ], bare: Ω, expected: true, identifies: true}
      tolerance: &tolerance {quantity: percent, range: [-80%, 100%]}
      power: {quantity: power, unit: W, range: [10 mW, 9 kW]}
      voltage: &voltage {quantity: voltage, range: [1 V, 100 kV]}
      temperature_coefficient: {quantity: temperature_coefficient}
      technology: {one_of: [Thin Film, Metal Film, Carbon Film, Metal Oxide, Wirewound]}
      # A chip resistor is of thick film unless it says otherwise.
      package: {one_of: *chip_sizes, implies: [Surface Mount, Chip, Thick Film]}
    describe: >-
      Resistor, {resistance}, {tolerance}, {power}, {voltage}, {temperature_coefficient}, {technology}, {package}
  current_sense_resistor:
    extends: resistor
    when: [[Current Sense, Resistor], [Shunt, Resistor], [Metal Element, Resistor]]
    attributes:
      resistance: {quantity: resistance, range: [0 Ω, 100 kΩ], bare: Ω, expected: true}
      use: {one_of: [Current Sense, Shunt, Metal Element], several: true}
    describe: >-
      Resistor, {resistance}, {tolerance}, {power}, {voltage}, {temperature_coefficient}, {use}, {technology},
      {package}
  # At this size and power, MOHM is milli.
  power_chip_resistor:
    extends: resistor
    when: [[Resistor, "2512"], [Resistor, "2725"], [Resistor, "2728"], [Resistor, "3920"], [Resistor, "4527"]]
    attributes:
      resistance: {quantity: resistance, range: [0 Ω, 1 TΩ], usual: [0.1 mΩ, 99 kΩ], bare: Ω, expected: true}
      power: {quantity: power, unit: W, range: [1.5 W, 50 W], required: true}
  shunt:
    extends: current_sense_resistor
    when: [Shunt]
    attributes:
      resistance: {quantity: resistance, range: [1 µΩ, 1 Ω], required: true, needs_unit: true}
  resistor_array:
    extends: resistor
    when: [Resistor Array, [Array, Resistor]]
    attributes:
      resistance:
        {quantity: resistance, range: [0 Ω, 1 GΩ], usual: [1 Ω, 1 GΩ], expected: true, implies: [Resistor, Array]}
      elements: {quantity: count, range: [2, 32], label: [Elements, Resistor], only_labelled: true, implies: Resistor}
    describe: >-
      Resistor Array, {resistance}, {tolerance}, {power}, {voltage}, {temperature_coefficient}, {elements} Elements,
      {technology}, {package}
  potentiometer:
    extends: part
    category: Passives/Potentiometers
    when: [Potentiometer, Trimmer]
    unless: [Capacitor, IC, I2C, SPI]
    attributes:
      resistance: {quantity: resistance, range: [1 Ω, 50 MΩ], expected: true}
      tolerance: *tolerance
      power: {quantity: power, unit: W, range: [10 mW, 9 kW]}
    describe: "Potentiometer, {resistance}, {tolerance}, {power}"
  thermistor:
    extends: part
    category: Passives/Thermistors
    when: [Thermistor, NTC, PTC]
    unless: [Fuse, Resettable]
    attributes:
      type: {one_of: [NTC, PTC]}
      # The B value comes first, so that its 3380K is not taken for ohms.
      b_value: {quantity: temperature, unit: K, range: [2000 K, 5500 K]}
      resistance: {quantity: resistance, range: [0.1 Ω, 1.9 MΩ], expected: true}
      tolerance: *tolerance
    describe: "Thermistor, {type}, {resistance}, {tolerance}, {b_value}, {package}"
  varistor:
    extends: part
    category: Protection/Varistors
    when: [Varistor]
    attributes:
      voltage: {quantity: voltage, range: [1 V, 100 kV], expected: true}
      current: &current {quantity: current, range: [1 µA, 200 kA]}
    describe: "Varistor, {voltage}, {current}, {package}"

  capacitor:
    extends: part
    category: Passives/Capacitors
    when: [Capacitor, Supercapacitor]
    unless: [Kit, Housing, Connector]
    attributes:
      capacitance: {quantity: capacitance, range: [0.01 pF, 10000 F], plus_minus: false, expected: true, identifies: true}
      tolerance: *tolerance
      margin: {as: tolerance, quantity: capacitance, range: [0.01 pF, 2 pF], needs_unit: true}
      voltage: *voltage
      esr: {quantity: resistance, range: [0.1 mΩ, 500 Ω], label: ESR, needs_unit: true}
      ripple_current: {quantity: current, range: [1 mA, 500 A]}
      dielectric: {one_of: [C0G, X5R, X5S, X6S, X6T, X7R, X7S, X7T, X8G, X8L, X8R, Y5P, Y5U, Y5V, Z5U, U2J]}
      type:
        one_of: [Supercapacitor, Ceramic, Aluminum, Tantalum, Aluminum Polymer, Tantalum Polymer, Polymer,
          Electrolytic, Film, Polypropylene, Polyester, Mica, Safety, Feedthrough, Trimmer, Array]
        several: true
    describe: "Capacitor, {capacitance}, {tolerance}, {voltage}, {dielectric}, {type}, ESR {esr}, {package}"

  inductor:
    extends: part
    category: Passives/Inductors
    when: [Inductor]
    unless: [Kit, Relay, Common Mode Choke]
    attributes:
      inductance: {quantity: inductance, range: [0.05 nH, 200 H], plus_minus: false, expected: true, identifies: true}
      tolerance: *tolerance
      margin: {as: tolerance, quantity: inductance, range: [0.01 nH, 1 nH], needs_unit: true}
      current: {quantity: current, range: [1 µA, 1 kA], label: Rated, implies: Rated}
      saturation_current: {quantity: current, range: [1 mA, 1 kA], label: Saturation, only_labelled: true}
      dc_resistance: {quantity: resistance, range: [0.01 mΩ, 9 kΩ], label: DCR, needs_unit: true}
      type: {one_of: [Power, Shielded, Unshielded, Wirewound], several: true}
    describe: >-
      Inductor, {inductance}, {tolerance}, {current}, Saturation {saturation_current}, DCR {dc_resistance}, {type},
      {package}
  ferrite_bead:
    extends: part
    category: Passives/Ferrite Beads
    when: [Ferrite Bead, Ferrite]
    attributes:
      impedance: {quantity: resistance, range: [5 Ω, 20 kΩ], expected: true, identifies: true}
      tolerance: *tolerance
      current: *current
      dc_resistance: {quantity: resistance, range: [0.01 mΩ, 5 Ω], label: DCR, needs_unit: true}
    describe: "Ferrite Bead, {impedance}, {tolerance}, {current}, DCR {dc_resistance}, {package}"
  common_mode_choke:
    extends: part
    category: Passives/Common Mode Chokes
    when: [Common Mode Choke]
    attributes:
      impedance: {quantity: resistance, range: [10 Ω, 200 kΩ], needs_unit: true}
      inductance: {quantity: inductance, range: [10 nH, 1 H], needs_unit: true}
      current: *current
      dc_resistance: {quantity: resistance, range: [0.01 mΩ, 10 Ω], label: DCR, needs_unit: true}
    describe: "Common Mode Choke, {impedance}, {inductance}, {current}, DCR {dc_resistance}, {package}"
  transformer: {extends: part, category: Passives/Transformers, when: [Transformer]}

  crystal:
    extends: part
    category: Passives/Crystals
    when: [Crystal]
    attributes:
      frequency: {quantity: frequency, range: [1 kHz, 2 GHz], expected: true}
      load_capacitance: {quantity: capacitance, range: [2 pF, 100 pF], needs_unit: true}
      tolerance: {quantity: ppm, identifies: true}
      esr: {quantity: resistance, range: [1 Ω, 200 kΩ], label: ESR, needs_unit: true}
    describe: "Crystal, {frequency}, {load_capacitance}, {tolerance}, ESR {esr}, {package}"
  resonator:
    extends: crystal
    category: Passives/Resonators
    when: [Resonator, [Ceramic, Resistor]]
    attributes:
      frequency: {quantity: frequency, range: [1 kHz, 2 GHz], required: true, needs_unit: true, implies: Resistor}
    describe: "Resonator, {frequency}, {load_capacitance}, {tolerance}"
  oscillator:
    extends: crystal
    category: Passives/Oscillators
    when: [Oscillator]
    attributes:
      voltage: *voltage
    describe: "Oscillator, {frequency}, {tolerance}, {voltage}, {package}"

  diode:
    extends: part
    category: Semiconductors/Diodes
    when: [Diode, Schottky, Zener, Rectifier, TVS, ESD]
    unless: [Driver]
    attributes:
      type:
        one_of: [Schottky, Zener, TVS, ESD, Bridge, Rectifier, Switching, Fast Recovery, General Purpose, Array,
          Unidirectional, Bidirectional]
        several: true
      voltage: {quantity: voltage, range: [1.8 V, 30 kV], expected: true}
      current: *current
      power: &power {quantity: power, unit: W, range: [1 mW, 90 kW]}
      tolerance: *tolerance
      forward_voltage: {quantity: voltage, range: [50 mV, 1.8 V], label: Vf}
    describe: "Diode, {type}, {voltage}, {current}, {power}, {tolerance}, Vf {forward_voltage}, {package}"
  led:
    extends: part
    category: Optoelectronics/LEDs
    when: [LED]
    unless: [Driver, IC, Holder]
    attributes:
      color: {one_of: [Red, Green, Blue, Yellow, Orange, Amber, White, RGB, Infrared, UV], several: true, expected: true}
      lens: {one_of: [Clear, Diffused]}
      wavelength: {quantity: length, unit: nm, range: [200 nm, 2000 nm]}
      intensity: {quantity: luminous_intensity, unit: mcd, range: [0.1 mcd, 900 cd]}
      voltage: *voltage
      current: *current
    describe: "LED, {color}, {lens}, {wavelength}, {intensity}, {voltage}, {current}, {size}, {package}"
  transistor:
    extends: part
    category: Semiconductors/Transistors
    when: [Transistor, MOSFET, BJT, IGBT, JFET, NPN, PNP, N-Channel, P-Channel]
    unless: [Driver, Optocoupler, Amplifier, IC]
    attributes:
      type: {one_of: [MOSFET, BJT, IGBT, JFET, Darlington, Pre-Biased, Array], several: true}
      polarity: {one_of: [NPN, PNP, N-Channel, P-Channel, Dual N-Channel, Dual P-Channel], several: true}
      voltage: {quantity: voltage, range: [5 V, 10 kV], expected: true}
      current: *current
      power: *power
      on_resistance: {quantity: resistance, range: [0.1 mΩ, 5 kΩ], label: Rds(on), needs_unit: true}
    describe: "Transistor, {type}, {polarity}, {voltage}, {current}, {power}, {on_resistance}, {package}"
  regulator:
    extends: part
    category: Semiconductors/Regulators
    when: [Regulator, LDO, DC-DC]
    attributes:
      type: {one_of: [Linear, LDO, Switching, DC-DC, Buck, Boost, Buck-Boost, Fixed, Adjustable], several: true}
      voltage: {quantity: voltage, range: [-60 V, 700 V], expected: true}
      current: {quantity: current, range: [1 mA, 500 A]}
      leaded: &leaded
        as: package
        pattern: '(?-u)\b(?:\d{1,3}-?[A-Z]{0,3}(?:SOIC|SOP|QF[NP]|DFN|SON|[BL]GA|DIP|CSP)|[A-Z]{0,3}(?:SOIC|SOP|QF[NP]|DFN|SON|[BL]GA|DIP|CSP)-?\d{1,4})\b'
    describe: "Regulator, {type}, {voltage}, {current}, {package}"
  optocoupler: {extends: cased, category: Optoelectronics/Optocouplers, when: [Optocoupler]}
  integrated_circuit:
    extends: cased
    category: Semiconductors/Integrated Circuits
    when: [IC, Microcontroller, Amplifier, Op Amp, Driver, Transceiver, Comparator, Digital Potentiometer,
      Analog Switch, Power Switch, RF Switch, ADC, DAC, DSP, FPGA, EEPROM, SRAM, SDRAM]
    unless: [Regulator, Socket]
    attributes:
      leaded: *leaded

  fuse:
    extends: part
    category: Protection/Fuses
    when: [Fuse, Resettable]
    unless: [Holder, Clip, Block, Kit]
    attributes:
      current: {quantity: current, range: [1 mA, 10 kA], label: Hold, expected: true}
      voltage: *voltage
      type: {one_of: [Resettable, PTC, Fast Acting, Slow Blow, Glass, Ceramic], several: true}
    describe: "Fuse, {current}, {voltage}, {type}, {size}, {package}"
  connector:
    category: Electromechanical/Connectors
    when: [Connector, Header, Receptacle, Terminal Block, Jack, Socket, Plug]
    attributes:
      type: {one_of: [Header, Receptacle, Socket, Plug, Jack, Housing, Terminal Block, USB, RJ45, HDMI, BNC, SMA, FFC,
        FPC, IDC, D-Sub], several: true}
      gender: {one_of: [Male, Female]}
      positions: {quantity: pins, expected: true}
      grid: {as: positions, quantity: pins, bare: P, dimension: all, label: Positions, only_labelled: true}
      pitch: {quantity: length, unit: mm, range: [0.2 mm, 16 mm], label: Pitch, implies: Pitch, needs_unit: true}
      orientation: {one_of: [Right Angle, Vertical]}
      plating: {one_of: [Gold, Tin]}
      current: *current
      voltage: *voltage
    describe: "Connector, {type}, {gender}, {positions}, {pitch}, {orientation}, {plating}, {current}, {voltage}"
  switch:
    category: Electromechanical/Switches
    when: [Switch]
    attributes:
      circuit: {one_of: [SPST, SPDT, DPST, DPDT]}
      current: *current
      voltage: *voltage
  relay: {extends: switch, category: Electromechanical/Relays, when: [Relay]}

locales:
  de:
    terms: {Resistor: Widerstand, Resistor Array: Widerstandsnetzwerk, Potentiometer: Potenziometer,
      Capacitor: Kondensator, Supercapacitor: Superkondensator, Inductor: Induktivität, Toroid: Ringkern, Coil: Spule,
      Ferrite Bead: Ferritperle, Ferrite: Ferrit, Common Mode Choke: Gleichtaktdrossel, Transformer: Transformator,
      Crystal: Quarz, Oscillator: Oszillator, Fuse: Sicherung, Regulator: Spannungsregler, Connector: Steckverbinder,
      Switch: Schalter, Relay: Relais, Optocoupler: Optokoppler, Microcontroller: Mikrocontroller,
      Amplifier: Verstärker, Op Amp: Operationsverstärker, Driver: Treiber, Comparator: Komparator,
      Digital Potentiometer: Digitalpotenziometer, Analog Switch: Analogschalter, Power Switch: Leistungsschalter,
      RF Switch: HF-Schalter, Holder: Halter, Kit: Sortiment, Thick Film: Dickschicht, Thin Film: Dünnschicht,
      Metal Film: Metallschicht, Carbon Film: Kohleschicht, Metal Oxide: Metalloxid, Wirewound: Drahtgewickelt,
      Current Sense: Strommessung, Metal Element: Metallelement, Jumper: Brücke, Chassis Mount: Gehäusemontage,
      Ceramic: Keramik, Multilayer: Vielschicht, Tantalum: Tantal, Aluminum: Aluminium, Electrolytic: Elektrolyt,
      Aluminum Polymer: Aluminium-Polymer, Tantalum Polymer: Tantal-Polymer, Film: Folie, Polypropylene: Polypropylen,
      Mica: Glimmer, Feedthrough: Durchführung, Safety: Sicherheit, Array: Netzwerk, Shielded: Geschirmt,
      Unshielded: Ungeschirmt, Power: Leistung, Rectifier: Gleichrichter, Bridge: Brückenschaltung,
      Switching: Schaltend, Fast Recovery: Schnell erholend, General Purpose: Universal, Bidirectional: Bidirektional,
      Unidirectional: Unidirektional, N-Channel: N-Kanal, P-Channel: P-Kanal, Dual N-Channel: Doppel-N-Kanal,
      Dual P-Channel: Doppel-P-Kanal, Pre-Biased: Vorgespannt, Fast Acting: Flink, Slow Blow: Träge,
      Resettable: Rückstellend, Glass: Glas, Buck: Abwärts, Boost: Aufwärts, Buck-Boost: Ab-/Aufwärts, Fixed: Fest,
      Adjustable: Einstellbar, Header: Stiftleiste, Receptacle: Buchsenleiste, Socket: Sockel, Plug: Stecker,
      Jack: Buchse, Housing: Gehäuse, Terminal Block: Klemmenblock, Male: Männlich, Female: Weiblich,
      Right Angle: Gewinkelt, Vertical: Stehend, Gold: Vergoldet, Tin: Verzinnt, Red: Rot, Green: Grün, Blue: Blau,
      Yellow: Gelb, Amber: Bernstein, White: Weiß, Infrared: Infrarot, Clear: Klar, Diffused: Diffus,
      Surface Mount: SMD, Through Hole: Bedrahtet, Board Mount: Leiterplattenmontage, Elements: Elemente,
      Automotive: Automobil, Pitch: Raster, Rated: Nennwert, Saturation: Sättigung, Hold: Haltestrom}
    categories:
      Passives/Resistors: Passive/Widerstände
      Passives/Potentiometers: Passive/Potenziometer
      Passives/Thermistors: Passive/Thermistoren
      Passives/Capacitors: Passive/Kondensatoren
      Passives/Inductors: Passive/Induktivitäten
      Passives/Ferrite Beads: Passive/Ferritperlen
      Passives/Common Mode Chokes: Passive/Gleichtaktdrosseln
      Passives/Transformers: Passive/Transformatoren
      Passives/Crystals: Passive/Quarze
      Passives/Resonators: Passive/Resonatoren
      Passives/Oscillators: Passive/Oszillatoren
      Semiconductors/Diodes: Halbleiter/Dioden
      Semiconductors/Transistors: Halbleiter/Transistoren
      Semiconductors/Regulators: Halbleiter/Spannungsregler
      Semiconductors/Integrated Circuits: Halbleiter/Integrierte Schaltungen
      Optoelectronics/LEDs: Optoelektronik/LEDs
      Optoelectronics/Optocouplers: Optoelektronik/Optokoppler
      Protection/Varistors: Schutz/Varistoren
      Protection/Fuses: Schutz/Sicherungen
      Electromechanical/Connectors: Elektromechanik/Steckverbinder
      Electromechanical/Switches: Elektromechanik/Schalter
      Electromechanical/Relays: Elektromechanik/Relais
  fr:
    terms: {Resistor: Résistance, Resistor Array: Réseau de résistances, Potentiometer: Potentiomètre,
      Trimmer: Ajustable par vis, Thermistor: Thermistance, Varistor: Varistance, Capacitor: Condensateur,
      Supercapacitor: Supercondensateur, Inductor: Inductance, Toroid: Torique, Coil: Bobine,
      Ferrite Bead: Perle de ferrite, Common Mode Choke: Self de mode commun, Transformer: Transformateur,
      Crystal: Quartz, Oscillator: Oscillateur, Resonator: Résonateur, Fuse: Fusible, Regulator: Régulateur,
      Connector: Connecteur, Switch: Interrupteur, Relay: Relais, Optocoupler: Optocoupleur, IC: CI,
      Microcontroller: Microcontrôleur, Amplifier: Amplificateur, Op Amp: Ampli op, Driver: Pilote,
      Transceiver: Émetteur-récepteur, Comparator: Comparateur, Digital Potentiometer: Potentiomètre numérique,
      Analog Switch: Commutateur analogique, Power Switch: Commutateur de puissance, RF Switch: Commutateur RF,
      Holder: Porte-composant, Thick Film: Couche épaisse, Thin Film: Couche mince, Metal Film: Couche métallique,
      Carbon Film: Couche de carbone, Metal Oxide: Oxyde métallique, Wirewound: Bobiné,
      Current Sense: Mesure de courant, Metal Element: Élément métallique, Jumper: Cavalier,
      Chassis Mount: Montage sur châssis, Ceramic: Céramique, Multilayer: Multicouche, Tantalum: Tantale,
      Aluminum: Aluminium, Electrolytic: Électrolytique, Aluminum Polymer: Aluminium polymère,
      Tantalum Polymer: Tantale polymère, Polymer: Polymère, Polypropylene: Polypropylène, Feedthrough: De traversée,
      Safety: Sécurité, Array: Réseau, Shielded: Blindé, Unshielded: Non blindé, Power: Puissance,
      Rectifier: Redresseur, Bridge: Pont, Switching: À commutation, Fast Recovery: Recouvrement rapide,
      General Purpose: Usage général, Bidirectional: Bidirectionnel, Unidirectional: Unidirectionnel,
      N-Channel: Canal N, P-Channel: Canal P, Dual N-Channel: Double canal N, Dual P-Channel: Double canal P,
      Pre-Biased: Prépolarisé, Fast Acting: Rapide, Slow Blow: Temporisé, Resettable: Réarmable, Glass: Verre,
      Linear: Linéaire, Buck: Abaisseur, Boost: Élévateur, Buck-Boost: Abaisseur-élévateur, Fixed: Fixe,
      Adjustable: Réglable, Header: Embase, Receptacle: Réceptacle, Socket: Support, Plug: Fiche, Housing: Boîtier,
      Terminal Block: Bornier, Male: Mâle, Female: Femelle, Right Angle: Coudé, Gold: Doré, Tin: Étamé, Red: Rouge,
      Green: Verte, Blue: Bleu, Yellow: Jaune, Amber: Ambre, White: Blanc, Infrared: Infrarouge, Clear: Transparent,
      Diffused: Diffusant, Surface Mount: CMS, Through Hole: Traversant, Board Mount: Sur circuit imprimé,
      Elements: Éléments, Chip: Puce, Automotive: Automobile, Pitch: Pas, Rated: Nominal, Hold: Maintien}
    categories:
      Passives/Resistors: Passifs/Résistances
      Passives/Potentiometers: Passifs/Potentiomètres
      Passives/Thermistors: Passifs/Thermistances
      Passives/Capacitors: Passifs/Condensateurs
      Passives/Inductors: Passifs/Inductances
      Passives/Ferrite Beads: Passifs/Perles de ferrite
      Passives/Common Mode Chokes: Passifs/Selfs de mode commun
      Passives/Transformers: Passifs/Transformateurs
      Passives/Crystals: Passifs/Quartz
      Passives/Resonators: Passifs/Résonateurs
      Passives/Oscillators: Passifs/Oscillateurs
      Semiconductors/Diodes: Semi-conducteurs/Diodes
      Semiconductors/Transistors: Semi-conducteurs/Transistors
      Semiconductors/Regulators: Semi-conducteurs/Régulateurs
      Semiconductors/Integrated Circuits: Semi-conducteurs/Circuits intégrés
      Optoelectronics/LEDs: Optoélectronique/LED
      Optoelectronics/Optocouplers: Optoélectronique/Optocoupleurs
      Protection/Varistors: Protection/Varistances
      Protection/Fuses: Protection/Fusibles
      Electromechanical/Connectors: Électromécanique/Connecteurs
      Electromechanical/Switches: Électromécanique/Interrupteurs
      Electromechanical/Relays: Électromécanique/Relais
  es:
    terms: {Resistor: Resistencia, Resistor Array: Red de resistencias, Potentiometer: Potenciómetro,
      Trimmer: Recortador, Thermistor: Termistor, Capacitor: Condensador, Supercapacitor: Supercondensador,
      Toroid: Toroidal, Coil: Bobina, Ferrite Bead: Perla de ferrita, Ferrite: Ferrita,
      Common Mode Choke: Choque de modo común, Transformer: Transformador, Crystal: Cristal, Oscillator: Oscilador,
      Resonator: Resonador, Diode: Diodo, Fuse: Fusible, Regulator: Regulador, Connector: Conector, Switch: Interruptor,
      Relay: Relé, Optocoupler: Optoacoplador, IC: CI, Microcontroller: Microcontrolador, Amplifier: Amplificador,
      Op Amp: Amplificador operacional, Driver: Controlador, Transceiver: Transceptor, Comparator: Comparador,
      Digital Potentiometer: Potenciómetro digital, Analog Switch: Conmutador analógico,
      Power Switch: Conmutador de potencia, RF Switch: Conmutador de RF, Holder: Portacomponente,
      Thick Film: Película gruesa, Thin Film: Película delgada, Metal Film: Película metálica,
      Carbon Film: Película de carbón, Metal Oxide: Óxido metálico, Wirewound: Bobinado,
      Current Sense: Detección de corriente, Metal Element: Elemento metálico, Jumper: Puente,
      Chassis Mount: Montaje en chasis, Ceramic: Cerámica, Multilayer: Multicapa, Tantalum: Tantalio,
      Aluminum: Aluminio, Electrolytic: Electrolítico, Aluminum Polymer: Aluminio polímero,
      Tantalum Polymer: Tantalio polímero, Polymer: Polímero, Film: Película, Polypropylene: Polipropileno,
      Polyester: Poliéster, Feedthrough: Pasante, Safety: Seguridad, Array: Matriz, Shielded: Blindado,
      Unshielded: Sin blindaje, Power: Potencia, Rectifier: Rectificador, Bridge: En puente, Switching: De conmutación,
      Fast Recovery: Recuperación rápida, General Purpose: Uso general, Bidirectional: Bidireccional,
      Unidirectional: Unidireccional, N-Channel: Canal N, P-Channel: Canal P, Dual N-Channel: Doble canal N,
      Dual P-Channel: Doble canal P, Pre-Biased: Prepolarizado, Fast Acting: Rápido, Slow Blow: Retardado,
      Resettable: Rearmable, Glass: Vidrio, Linear: Lineal, Buck: Reductor, Boost: Elevador,
      Buck-Boost: Reductor-elevador, Fixed: Fijo, Adjustable: Ajustable, Header: Tira de pines, Receptacle: Receptáculo,
      Socket: Zócalo, Plug: Clavija, Housing: Carcasa, Terminal Block: Bloque de terminales, Male: Macho,
      Female: Hembra, Right Angle: Acodado, Gold: Dorado, Tin: Estañado, Red: Rojo, Green: Verde, Blue: Azul,
      Yellow: Amarillo, Orange: Naranja, Amber: Ámbar, White: Blanco, Infrared: Infrarrojo, Clear: Transparente,
      Diffused: Difuso, Surface Mount: Montaje superficial, Through Hole: Orificio pasante,
      Board Mount: Montaje en placa, Elements: Elementos, Automotive: Automoción, Pitch: Paso, Rated: Nominal,
      Saturation: Saturación, Hold: Retención}
    categories:
      Passives/Resistors: Pasivos/Resistencias
      Passives/Potentiometers: Pasivos/Potenciómetros
      Passives/Thermistors: Pasivos/Termistores
      Passives/Capacitors: Pasivos/Condensadores
      Passives/Inductors: Pasivos/Inductores
      Passives/Ferrite Beads: Pasivos/Perlas de ferrita
      Passives/Common Mode Chokes: Pasivos/Choques de modo común
      Passives/Transformers: Pasivos/Transformadores
      Passives/Crystals: Pasivos/Cristales
      Passives/Resonators: Pasivos/Resonadores
      Passives/Oscillators: Pasivos/Osciladores
      Semiconductors/Diodes: Semiconductores/Diodos
      Semiconductors/Transistors: Semiconductores/Transistores
      Semiconductors/Regulators: Semiconductores/Reguladores
      Semiconductors/Integrated Circuits: Semiconductores/Circuitos integrados
      Optoelectronics/LEDs: Optoelectrónica/LED
      Optoelectronics/Optocouplers: Optoelectrónica/Optoacopladores
      Protection/Varistors: Protección/Varistores
      Protection/Fuses: Protección/Fusibles
      Electromechanical/Connectors: Electromecánica/Conectores
      Electromechanical/Switches: Electromecánica/Interruptores
      Electromechanical/Relays: Electromecánica/Relés
  zh:
    terms: {Resistor: 电阻, Resistor Array: 排阻, Potentiometer: 电位器, Trimmer: 微调, Thermistor: 热敏电阻, Varistor: 压敏电阻,
      Capacitor: 电容, Supercapacitor: 超级电容, Inductor: 电感, Toroid: 环形, Coil: 线圈, Ferrite Bead: 磁珠, Ferrite: 铁氧体,
      Common Mode Choke: 共模电感, Transformer: 变压器, Crystal: 晶振, Oscillator: 振荡器, Resonator: 谐振器, Diode: 二极管, LED: 发光二极管,
      Transistor: 晶体管, Fuse: 保险丝, Regulator: 稳压器, Connector: 连接器, Switch: 开关, Relay: 继电器, Optocoupler: 光耦, IC: 集成电路,
      Microcontroller: 微控制器, Amplifier: 放大器, Op Amp: 运算放大器, Driver: 驱动器, Transceiver: 收发器, Comparator: 比较器,
      Digital Potentiometer: 数字电位器, Analog Switch: 模拟开关, Power Switch: 功率开关, RF Switch: 射频开关, Holder: 座, Kit: 套件,
      Thick Film: 厚膜, Thin Film: 薄膜, Metal Film: 金属膜, Carbon Film: 碳膜, Metal Oxide: 金属氧化膜, Wirewound: 绕线,
      Current Sense: 电流检测, Metal Element: 合金, Shunt: 分流器, Jumper: 跳线, Chassis Mount: 底座安装, Ceramic: 陶瓷, Multilayer: 多层,
      Tantalum: 钽, Aluminum: 铝, Electrolytic: 电解, Aluminum Polymer: 铝聚合物, Tantalum Polymer: 钽聚合物, Polymer: 聚合物,
      Film: 薄膜型, Polypropylene: 聚丙烯, Polyester: 聚酯, Mica: 云母, Feedthrough: 穿心, Safety: 安规, Array: 阵列, Shielded: 屏蔽,
      Unshielded: 非屏蔽, Power: 功率, Schottky: 肖特基, Zener: 齐纳, Rectifier: 整流, Bridge: 桥式, Switching: 开关型,
      Fast Recovery: 快恢复, General Purpose: 通用, Bidirectional: 双向, Unidirectional: 单向, N-Channel: N沟道, P-Channel: P沟道,
      Dual N-Channel: 双N沟道, Dual P-Channel: 双P沟道, Pre-Biased: 预偏置, Fast Acting: 快断, Slow Blow: 慢断, Resettable: 自恢复,
      Glass: 玻璃, Linear: 线性, Buck: 降压, Boost: 升压, Buck-Boost: 升降压, Fixed: 固定, Adjustable: 可调, Header: 排针,
      Receptacle: 插座, Socket: 插槽, Plug: 插头, Jack: 插孔, Housing: 外壳, Terminal Block: 接线端子, Male: 公, Female: 母,
      Right Angle: 弯角, Vertical: 立式, Gold: 镀金, Tin: 镀锡, Red: 红色, Green: 绿色, Blue: 蓝色, Yellow: 黄色, Orange: 橙色,
      Amber: 琥珀色, White: 白色, Infrared: 红外, Clear: 透明, Diffused: 散射, Surface Mount: 贴片, Through Hole: 插件,
      Board Mount: 板载, Elements: 单元, Chip: 片式, Axial: 轴向, Radial: 径向, Automotive: 车规, Pitch: 间距, Rated: 额定,
      Saturation: 饱和, Hold: 保持}
    categories:
      Passives/Resistors: 无源元件/电阻
      Passives/Potentiometers: 无源元件/电位器
      Passives/Thermistors: 无源元件/热敏电阻
      Passives/Capacitors: 无源元件/电容
      Passives/Inductors: 无源元件/电感
      Passives/Ferrite Beads: 无源元件/磁珠
      Passives/Common Mode Chokes: 无源元件/共模电感
      Passives/Transformers: 无源元件/变压器
      Passives/Crystals: 无源元件/晶体
      Passives/Resonators: 无源元件/谐振器
      Passives/Oscillators: 无源元件/振荡器
      Semiconductors/Diodes: 半导体/二极管
      Semiconductors/Transistors: 半导体/晶体管
      Semiconductors/Regulators: 半导体/稳压器
      Semiconductors/Integrated Circuits: 半导体/集成电路
      Optoelectronics/LEDs: 光电器件/发光二极管
      Optoelectronics/Optocouplers: 光电器件/光耦
      Protection/Varistors: 保护器件/压敏电阻
      Protection/Fuses: 保护器件/保险丝
      Electromechanical/Connectors: 机电元件/连接器
      Electromechanical/Switches: 机电元件/开关
      Electromechanical/Relays: 机电元件/继电器
