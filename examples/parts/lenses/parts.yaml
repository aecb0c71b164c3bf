description: The words of electronic parts and small hardware
terms:
  Resistor: [res, resistors, rsistor]
  Capacitor: [cap, capacitors, capacitator]
  Inductor: [ind, inductors, choke]
  Ferrite Bead: [ferrite beads, ferr bead, fb]
  Crystal: [xtal, crystals]
  LED: [leds, light emitting diode, light emitting diodes]
  Diode: [dio, diodes]
  MOSFET: [mosfets, mos fet]
  Transistor: [xstr, trans, transistors]
  Regulator: [reg, regulators, vreg]
  Fuse: [fuses]
  Varistor: [varistors, mov]
  Thermistor: [thermistors]
  Connector: [conn, connectors]
  Screw: [scr, screws]
  Washer: [wshr, washers]
  Surface Mount: [smd, smt, smd/smt, surf mnt]
  Through Hole: [tht, thru hole, plugin]
  Ceramic: [cer]
  Tantalum: [tant]
  Electrolytic: [elec, elko]
  Aluminium: [alum, aluminum]
  Thick Film: []
  Thin Film: []
  Multilayer: [multi-layer]
  Schottky: [schotky, shottky]
  Zener: []
  Stainless Steel: [sst, s/s, stainless]
  Hexagon: [hex]
  Head: [hd]
  RoHS: []
locales:
  de:
    terms:
      Surface Mount: SMD
      Through Hole: bedrahtet
      Ceramic: Keramik
      Stainless Steel: Edelstahl
